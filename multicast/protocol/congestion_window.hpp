#pragma once

#include <optional>
#include <vector>

#include "multicast/wire/types.hpp"

namespace grp::multicast::detail {

/// Receivers measure loss over runs of this many multicast packets.
inline constexpr packet_number loss_interval = 128;

/// Limits the multicast packets in flight: those after the highest that the slowest receiver has seen.
///
/// Acknowledgements clock the sender, so it runs at the rate of the narrowest link from the first round
/// trip, and a lost packet leaves the window as soon as a later one arrives. The window is capped at
/// what fills the path plus a short queue. Loss shrinks it, but if that does not lower the loss, the
/// loss is random: it becomes the baseline, and the window is restored.
class congestion_window {
 public:
  congestion_window();

  /// Sets the size of a packet, and how many bytes the smallest receiving socket holds.
  void set_path(std::size_t packet_size, std::size_t socket_bytes);

  void on_sent(packet_number number, time_point now);

  /// `loss` is the worst share lost in the receivers' latest intervals; nothing to leave it aside.
  void on_ack(packet_number seen, std::optional<double> loss, time_point now);

  /// Tells that the window held the sender back; only then is it worth growing.
  void on_blocked() { was_blocked_ = true; }

  packet_number size() const { return static_cast<packet_number>(size_); }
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
  double ceiling() const;

  double size_;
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
