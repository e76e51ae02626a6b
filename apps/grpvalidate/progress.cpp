#include "apps/grpvalidate/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace grp::cli {

using namespace std::chrono_literals;

progress_bar::progress_bar() {
  if (isatty(STDERR_FILENO) != 0) painter_ = std::thread([this] { draw_until_stopped(); });
}

progress_bar::~progress_bar() {
  if (const auto lock = hide(); lock) stopping_ = true;
  stop_.notify_one();
  if (painter_.joinable()) painter_.join();
}

void progress_bar::set(double share) {
  const std::lock_guard lock(mutex_);
  share_ = std::clamp(share, 0.0, 1.0);
}

std::unique_lock<std::mutex> progress_bar::hide() {
  std::unique_lock lock(mutex_);
  if (std::exchange(shown_, false)) fmt::print(stderr, "\r\x1B[K");
  return lock;
}

void progress_bar::draw_until_stopped() {
  constexpr int width = 30;
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  while (!stop_.wait_for(lock, 50ms, [this] { return stopping_; })) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    fmt::print(stderr, "\rchecking [{:<{}}] {:3.0f}% {:.1f} s",
               std::string(static_cast<std::size_t>(share_ * width), '#'), width, share_ * 100,
               elapsed.count());
    shown_ = true;
  }
}

}  // namespace grp::cli
