#pragma once

#include "express/check/inspector.hpp"

namespace grp::express {

/// A bound's value for one instance. One that cannot be computed is reported, and bounds nothing.
std::optional<std::int64_t> value_of(inspector& worker, const bound& limit, const row& instance);

/// What is wrong with a number of elements or users, as "needs ...".
std::optional<std::string> unmet_bound(std::int64_t count, std::optional<std::int64_t> low,
                                       std::optional<std::int64_t> high);

}  // namespace grp::express
