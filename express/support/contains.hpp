#pragma once

#include <algorithm>

namespace grp::express {

bool contains(const auto& range, const auto& wanted) {
  return std::find(range.begin(), range.end(), wanted) != range.end();
}

}  // namespace grp::express
