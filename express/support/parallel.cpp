#include "express/support/parallel.hpp"

#include <tbb/parallel_for.h>

#include <array>
#include <atomic>
#include <future>

namespace grp::express {

void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
  // A small job must not pay for starting the scheduler.
  if (count == 1) body(0);
  if (count <= 1) return;
  // Whichever thread is free takes the next, so callers can put their longest pieces first.
  std::atomic<std::size_t> next = 0;
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see how a prebuilt oneTBB hands work over, so it gets plain threads.
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) body(i);
  };
  std::array helpers{std::async(std::launch::async, work), std::async(std::launch::async, work)};
  work();
  for (std::future<void>& helper : helpers) helper.get();
#else
  tbb::parallel_for(
      std::size_t{0}, count, [&](std::size_t) { body(next++); }, tbb::simple_partitioner());
#endif
}

}  // namespace grp::express
