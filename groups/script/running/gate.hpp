#pragma once

#include <condition_variable>
#include <mutex>

namespace grp::script {

/// Unwinds a worker's thread when its job has ended. No `std::exception`, so that strategies let it pass.
struct cancellation {};

/// Where a worker's thread waits for its actor. Every wait ends with `cancellation` once that is due.
class gate {
 public:
  void pause(bool paused) {
    update([&] { paused_ = paused; });
  }

  void cancel() {
    update([&] { cancelled_ = true; });
  }

  void checkpoint() {
    wait([&] { return !paused_; });
  }

  /// `ready` reads, and `change` writes, what the two sides share.
  template <class Predicate>
  void wait(Predicate ready) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return cancelled_ || ready(); });
    if (cancelled_) throw cancellation{};
  }

  template <class Function>
  void update(Function change) {
    {
      std::scoped_lock lock{mutex_};
      change();
    }
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool paused_ = false;
  bool cancelled_ = false;
};

}  // namespace grp::script
