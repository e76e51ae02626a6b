#include "multicast/protocol/queue_share.hpp"

#include <algorithm>
#include <utility>

namespace grp::multicast::detail {
namespace {

constexpr duration shortest_phase = 50ms;
constexpr int phases_between_probes = 2;

/// The gain at a share of 48%, which doubling turns into 65%.
constexpr double worthwhile_gain = 1.35;

}  // namespace

void queue_share::on_ack(packet_number acked, packet_number sent, packet_number window, time_point now) {
  if (acked <= phase_begins_) return;
  if (!measuring_from_) measuring_from_ = mark{acked, now};
  const auto packets = acked - measuring_from_->acked;
  const auto elapsed = now - measuring_from_->when;
  if (packets < 2 * window || elapsed < shortest_phase) return;
  on_phase(packets / seconds(elapsed));
  restart_phase(sent);
}

void queue_share::restart_phase(packet_number sent) {
  phase_begins_ = sent;
  measuring_from_.reset();
}

void queue_share::on_phase(double rate) {
  if (probe_ != 0) {
    probe_rate_ = rate;
    probe_ = 0;
    return;
  }
  // The phases on both sides of a probe count, because other flows are adapting to us meanwhile.
  const double usual = std::max(std::exchange(rate_, rate), rate);
  if (const auto probed = std::exchange(probe_rate_, std::nullopt)) {
    const bool up = direction_ > 0;
    const bool moves = ((up ? *probed / usual : usual / *probed) > worthwhile_gain) == up;
    if (moves)
      level_ += direction_;
    else
      direction_ = -direction_;
    phases_until_probe_ = moves ? 1 : phases_between_probes;
  } else if (--phases_until_probe_ == 0) {
    if (level_ == 0 || level_ == highest_level) direction_ = level_ == 0 ? 1 : -1;
    probe_ = direction_;
  }
}

}  // namespace grp::multicast::detail
