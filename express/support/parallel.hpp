#pragma once

#include <cstddef>
#include <functional>

namespace grp::express {

/// Calls `body` for 0 to count - 1 on the threads of the caller's oneTBB arena, and waits.
void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& body);

}  // namespace grp::express
