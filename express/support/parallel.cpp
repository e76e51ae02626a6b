#include "express/support/parallel.hpp"

#include <tbb/parallel_for.h>

#include <atomic>

namespace grp::express {

void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
  // A small job must not pay for starting the scheduler.
  if (count == 1) body(0);
  if (count <= 1) return;
  // Whichever thread is free takes the next, so callers can put their longest pieces first.
  std::atomic<std::size_t> next = 0;
  tbb::parallel_for(
      std::size_t{0}, count, [&](std::size_t) { body(next++); }, tbb::simple_partitioner());
}

}  // namespace grp::express
