#pragma once

#include <map>

#include "multicast/wire/packets.hpp"

namespace grp::multicast::detail {

/// What keeps a lane from sending.
enum class holdup { none, window, span };

/// Finds the receiver that holds a lane far below the speed of the others.
///
/// One that stores slowly shows plainly: the lane waits at the end of its span while others are up to
/// date. One behind a narrow link does not, because the window hides how fast the others could go. So
/// the window follows the fastest receiver for a moment, and the rates are compared.
class straggler_watch {
 public:
  /// Call this whenever the lane has sent what it can. Returns a receiver to be served apart.
  /// `sent` and `window` count multicast packets.
  std::optional<member_id> observe(holdup cause, const summary& lane, packet_number sent,
                                   packet_number window, time_point now);

  /// Whether the window should follow the fastest receiver instead of the slowest.
  bool in_trial() const { return trial_.has_value(); }

 private:
  struct trial {
    member_id suspect;
    /// In packets a second.
    double rate_before;
  };

  void begin_period(packet_number sent, time_point now);

  std::optional<time_point> period_began_;
  packet_number sent_before_ = 0;
  time_point observed_{};
  /// Whose fault the wait since `observed_` is.
  std::optional<std::pair<holdup, member_id>> culprit_;
  std::map<std::pair<holdup, member_id>, duration> blame_;
  std::optional<trial> trial_;
  time_point next_trial_{};
  duration trial_pause_ = 1s;
};

}  // namespace grp::multicast::detail
