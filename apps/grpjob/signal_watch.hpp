#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace grpjob {

/// Turns signals into calls on a thread of its own. Ctrl-Z pauses or resumes, SIGUSR1 pauses, SIGUSR2
/// resumes, and Ctrl-C or SIGTERM cancels; a second one ends the process.
class signal_watch {
 public:
  /// Call this before any thread starts, so that they all leave these signals to the watch.
  static void reserve_signals();

  /// A local node inherits the reserved signals, and so ignores the terminal's. This lets SIGTERM end it.
  static void allow_termination();

  signal_watch(std::function<void(bool)> pause, std::function<void()> cancel);
  ~signal_watch();

 private:
  void watch() const;

  std::function<void(bool)> pause_;
  std::function<void()> cancel_;
  std::atomic<bool> ending_ = false;
  std::thread thread_;
};

}  // namespace grpjob
