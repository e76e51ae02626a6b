#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "multicast/protocol/queue_share.hpp"
#include "multicast/wire/packets.hpp"

namespace grp::multicast::detail {

/// Receivers measure loss over runs of this many multicast packets.
inline constexpr packet_number loss_interval = 128;

/// Which receiver the window follows. The last two are experiments, from which it learns nothing.
enum class pacing { by_slowest, by_fastest, by_slowest_with_longest_queue };

/// Limits the multicast packets in flight: those after the highest that the slowest receiver has seen.
///
/// Acknowledgements clock the sender, so it runs at the rate of the narrowest link from the first round
/// trip, and a lost packet leaves the window as soon as a later one arrives. The window is capped at
/// what fills the path or a short queue, scaled by `queue_share`. Loss shrinks it, but if that does not lower
/// the loss, the loss is random: it becomes the baseline, and the window is restored.
class congestion_window {
 public:
  congestion_window();

  /// Sets the size of a packet, and how many bytes the smallest receiving socket holds.
  void set_path(std::size_t packet_size, std::size_t socket_bytes);

  void on_sent(packet_number number, time_point now);

  void on_ack(const summary& receivers, pacing mode, time_point now);

  /// Tells that the window held the sender back; only then is it worth growing.
  void on_blocked() { was_blocked_ = was_blocked_ || size_ <= ceiling_; }

  packet_number size() const { return static_cast<packet_number>(std::min(size_, ceiling_)); }
  /// Receivers should acknowledge every 2^stride_log packets.
  unsigned stride_log() const;

  packet_number sent() const { return sent_; }
  packet_number in_flight() const { return sent_ - acked_; }

 private:
  /// A run of intervals with more loss than the baseline explains.
  struct episode {
    double size_before;
    double first_loss;
    int cuts = 0;
  };

  void on_interval(double loss);
  void update_ceiling(double scale);

  /// What loss allows, and what the path calls for.
  double size_;
  double ceiling_;
  queue_share queue_;
  double packet_size_ = 1400;
  double socket_bytes_ = 0;
  packet_number sent_ = 0;
  packet_number acked_ = 0;
  std::vector<time_point> sent_at_;
  duration min_round_trip_ = duration::max();
  /// In packets a second, smoothed.
  double rate_ = 0;
  packet_number interval_start_ = 0;
  time_point interval_started_{};
  /// Loss reports before this packet still show the window as it was before the last cut.
  packet_number ignore_loss_until_ = 0;
  double baseline_loss_ = 0;
  std::optional<episode> episode_;
  bool was_blocked_ = false;
  bool met_congestion_ = false;
};

}  // namespace grp::multicast::detail
