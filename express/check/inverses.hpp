#pragma once

#include "express/check/inspector.hpp"

namespace grp::express {

/// Whether an instance of the population can break the bounds of an inverse attribute.
bool may_fail(const attribute& inverse, const model::population& all);

/// Checks how many instances refer to this one through an INVERSE attribute.
void check_inverse(inspector& worker, const row& instance, const member& inverse);

}  // namespace grp::express
