#pragma once

#include "express/check/inspector.hpp"

namespace grp::express {

/// Checks one stored attribute of an instance: presence, type, width, bounds, duplicates, and the
/// WHERE rules of every defined type inside it.
void check_attribute(inspector& worker, const row& instance, std::uint32_t slot);

/// Checks how many instances refer to this one through an INVERSE attribute.
void check_inverse(inspector& worker, const row& instance, const member& inverse);

}  // namespace grp::express
