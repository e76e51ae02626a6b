#pragma once

#include <map>

#include "multicast/protocol/congestion_window.hpp"

namespace grp::multicast::detail {

/// What keeps a lane from sending.
enum class holdup { none, window, span };

/// Finds the receiver that holds a lane far below the speed of the others.
///
/// One that stores slowly shows plainly: the lane waits at the end of its span while others are up to
/// date, and their speed until then is known. One behind a narrow link does not, because the window hides how
/// fast the others could go. So the window follows the fastest receiver for a moment, and the rates are
/// compared. A receiver that only shares its link with a greedy flow is then given the chance to keep up with
/// a longer queue.
class straggler_watch {
 public:
  /// Call this whenever the lane has sent what it can. Returns a receiver to be served apart.
  /// `sent` and `window` count multicast packets.
  std::optional<member_id> observe(holdup cause, const summary& lane, packet_number sent,
                                   packet_number window, time_point now);

  pacing mode() const { return mode_; }

 private:
  void time_leader(holdup cause, const spread& consumed, time_point now);
  std::optional<member_id> end_period(const summary& lane, duration elapsed, time_point now);

  std::optional<time_point> period_began_;
  packet_number sent_before_ = 0;
  packet_number seen_before_ = 0;
  block_index consumed_before_ = 0;
  /// Where the leader was, and when, before it drew ahead of the slowest.
  std::optional<std::pair<block_index, time_point>> breakaway_;
  /// In blocks a second, from then until the span stopped it.
  double leader_rate_ = 0;
  time_point observed_{};
  /// Whose fault the wait since `observed_` is.
  std::optional<std::pair<holdup, member_id>> culprit_;
  std::map<std::pair<holdup, member_id>, duration> blame_;
  pacing mode_ = pacing::by_slowest;
  member_id suspect_{};
  /// In packets a second.
  double slowest_rate_ = 0;
  double fastest_rate_ = 0;
  time_point next_trial_{};
  duration trial_pause_ = 1s;
};

}  // namespace grp::multicast::detail
