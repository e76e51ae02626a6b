#pragma once

#include <absl/cleanup/cleanup.h>

#include <memory>
#include <mutex>
#include <vector>

namespace grp::express {

/// Lends objects that are costly to make, one user at a time, and makes no more than are ever in
/// use at once.
template <class T>
class pool {
 public:
  /// Runs `use` on an idle object, or on a new one from `make`.
  template <class Make, class Use>
  void borrow(Make make, Use use) {
    std::unique_ptr<T> item;
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      item = std::move(idle_.back());
      idle_.pop_back();
    }
    if (item == nullptr) item = make();
    // Even after an exception, as other threads may still read what it has made.
    const absl::Cleanup give_back = [&] {
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(item));
    };
    use(*item);
  }

  /// All objects, for when none is lent.
  std::vector<std::unique_ptr<T>>& idle() { return idle_; }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace grp::express
