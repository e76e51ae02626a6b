#pragma once

#include <optional>

#include "multicast/wire/types.hpp"

namespace grp::multicast::detail {

/// Scales the window so that it keeps about as much queued at the bottleneck as other traffic does.
///
/// Flows share a link as they share its queue, and no fixed amount suits them all: CUBIC fills the
/// buffer, while BBR keeps a few packets. With a share s of the link, doubling our part of the queue
/// raises our rate by 2 / (1 + s). So this tries the next level now and then, and keeps the higher of the
/// two only if it is much faster. Alone on a link, it settles at the lowest.
class queue_share {
 public:
  static constexpr int highest_level = 2;
  static constexpr double highest_scale = 1 << highest_level;

  double scale() const { return 1 << (level_ + probe_); }

  /// Discards the measurement under way, which something else has disturbed.
  void restart_phase(packet_number sent);

  /// `window` is the number of packets that may be in flight.
  void on_ack(packet_number acked, packet_number sent, packet_number window, time_point now);

 private:
  struct mark {
    packet_number acked;
    time_point when;
  };

  void on_phase(double rate);

  int level_ = 0;
  /// 1 or -1 while a neighbouring level is tried.
  int probe_ = 0;
  /// Of the latest or the next probe.
  int direction_ = 1;
  int phases_until_probe_ = 1;
  /// At `level_`, in packets a second.
  double rate_ = 0;
  /// Set from the end of a probe until the end of the next phase.
  std::optional<double> probe_rate_;
  /// Packets up to this one were sent before the phase began.
  packet_number phase_begins_ = 0;
  std::optional<mark> measuring_from_;
};

}  // namespace grp::multicast::detail
