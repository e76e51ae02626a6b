#pragma once

#include <algorithm>

#include "multicast/wire/types.hpp"

namespace grp::multicast::detail {

/// The longest that a live member leaves its parent, the group or a link without a packet.
inline constexpr duration heartbeat = 100ms;

/// How long each kind of trouble lasts before a member acts on it. Only `timeout` is final; acting too
/// early on the others costs speed and nothing else.
struct patience {
  explicit patience(duration limit)
      : timeout(std::max<duration>(limit, 1s)),
        deaf(std::min<duration>(600ms, timeout / 3)),
        silence(std::min<duration>(1s, timeout / 3)),
        stuck(std::min<duration>(2500ms, timeout * 2 / 3)) {}

  duration timeout;
  /// Without a multicast packet.
  duration deaf;
  /// Without a word from a child.
  duration silence;
  /// Without a repair that is due, or without a frame on a link.
  duration stuck;
};

/// Collects the earliest time at which a state machine wants to be polled again.
class agenda {
 public:
  explicit agenda(time_point now) : now_(now) {}

  time_point now() const { return now_; }
  time_point next() const { return next_; }

  /// Returns whether `when` has come, and otherwise asks for a poll then.
  bool due(time_point when) {
    if (when <= now_) return true;
    next_ = std::min(next_, when);
    return false;
  }

 private:
  time_point now_;
  time_point next_ = never;
};

/// A repeating timer whose interval doubles.
class backoff {
 public:
  /// The first repeat is due after `first`.
  void start(time_point now, duration first) {
    interval_ = first;
    last_ = now;
  }

  /// Returns whether a repeat is due. The caller must then make it.
  bool fire(agenda& plan, duration longest) {
    if (!plan.due(last_ + std::min(interval_, longest))) return false;
    start(plan.now(), std::min(2 * interval_, longest));
    plan.due(last_ + interval_);
    return true;
  }

 private:
  duration interval_ = 1ms;
  time_point last_{};
};

}  // namespace grp::multicast::detail
