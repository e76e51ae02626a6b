#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

namespace grp::cli {

/// A bar on standard error, if that is a terminal and the work is not over at once.
class progress_bar {
 public:
  progress_bar();
  progress_bar(const progress_bar&) = delete;
  ~progress_bar();

  /// From 0 to 1.
  void set(double share);
  /// Takes the bar off the screen for as long as the lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> hide();

 private:
  void draw_until_stopped();

  std::mutex mutex_;
  std::condition_variable stop_;
  double share_ = 0;
  bool shown_ = false;
  bool stopping_ = false;
  std::thread painter_;
};

}  // namespace grp::cli
