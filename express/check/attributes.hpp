#pragma once

#include "express/check/inspector.hpp"

namespace grp::express {

/// Checks one stored attribute of an instance: presence, type, width, bounds, duplicates, and the
/// WHERE rules of every defined type inside it.
void check_attribute(inspector& worker, const row& instance, std::uint32_t slot);

}  // namespace grp::express
