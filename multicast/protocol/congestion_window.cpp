#include "multicast/protocol/congestion_window.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace grp::multicast::detail {
namespace {

constexpr double min_size = 8, initial_size = 192, max_size = 4096;
constexpr double cut_factor = 0.7;

/// Where data is lost, acknowledgements are too, and the window must bridge the gaps that they leave.
constexpr double scale_for_each_loss = 25;

/// The shortest queue. On a fast link it must also bridge the times when a receiver is not running.
constexpr double queue_bytes = 48 * 1024, queue_seconds = 0.003;

}  // namespace

congestion_window::congestion_window()
    : size_(initial_size), ceiling_(min_size), sent_at_(2 * static_cast<std::size_t>(max_size)) {}

void congestion_window::set_path(std::size_t packet_size, std::size_t socket_bytes) {
  packet_size_ = packet_size;
  socket_bytes_ = socket_bytes;
  update_ceiling(queue_.scale());
}

void congestion_window::on_sent(packet_number number, time_point now) {
  sent_ = number;
  sent_at_[number % sent_at_.size()] = now;
}

void congestion_window::on_ack(const summary& receivers, pacing mode, time_point now) {
  const auto seen = mode == pacing::by_fastest ? receivers.seen.high : receivers.seen.low;
  if (seen <= acked_ || seen > sent_) return;
  acked_ = seen;
  if (in_flight() < sent_at_.size())
    min_round_trip_ = std::min(min_round_trip_, now - sent_at_[seen % sent_at_.size()]);
  if (mode == pacing::by_slowest) {
    queue_.on_ack(seen, sent_, size(), now);
  } else {
    queue_.restart_phase(sent_);
    ignore_loss_until_ = sent_ + 2 * loss_interval;
  }
  update_ceiling(mode == pacing::by_slowest ? queue_.scale() : queue_share::highest_scale);
  if (mode == pacing::by_slowest_with_longest_queue) size_ = std::max(size_, ceiling_);
  if (seen / loss_interval == interval_start_ / loss_interval) return;

  if (interval_start_ != 0 && now > interval_started_) {
    // Averaging the time for each packet keeps a burst of acknowledgements from inflating the rate.
    const auto spacing = seconds(now - interval_started_) / (seen - interval_start_);
    rate_ = 1 / (rate_ == 0 ? spacing : 0.75 / rate_ + 0.25 * spacing);
  }
  interval_start_ = seen;
  interval_started_ = now;
  if (seen >= ignore_loss_until_) on_interval(receivers.loss / 1000.0);
}

unsigned congestion_window::stride_log() const {
  // Several for each window keep it moving when some are lost. But they share a repair head's link with the
  // data, and more than one in 16 packets takes a noticeable part of it.
  const auto sparse = std::min<packet_number>(size() / 2, 16);
  return std::bit_width(std::max(size() / 4, sparse)) - 1;
}

void congestion_window::on_interval(double loss) {
  // Two packets, and two and a half standard deviations of the count that the baseline would lose.
  const double margin = (2 + 2.5 * std::sqrt(baseline_loss_ * loss_interval)) / loss_interval;
  if (loss <= baseline_loss_ + margin) {
    met_congestion_ = met_congestion_ || episode_;
    episode_.reset();
    if (loss < baseline_loss_)
      baseline_loss_ += (loss - baseline_loss_) / 16;
    else
      baseline_loss_ += (loss - baseline_loss_) / 64;
    if (was_blocked_) size_ += met_congestion_ ? std::max(2.0, size_ / 32) : size_ / 2;
    was_blocked_ = false;
    return;
  }
  if (!episode_) episode_ = episode{size_, loss};
  if (episode_->cuts >= 2 && loss >= 0.7 * episode_->first_loss) {
    baseline_loss_ = (loss + episode_->first_loss) / 2;
    size_ = episode_->size_before;
    episode_.reset();
    return;
  }
  // Loss that has fallen with the window is congestion, so what is left is judged afresh.
  if (episode_->cuts >= 2) episode_ = episode{size_, loss};
  ++episode_->cuts;
  size_ = std::max(min_size, size() * cut_factor);
  ignore_loss_until_ = (sent_ / loss_interval + 2) * loss_interval;
}

void congestion_window::update_ceiling(double scale) {
  scale = std::clamp(scale_for_each_loss * baseline_loss_, scale, queue_share::highest_scale);
  // The least round trip may include another flow's queue, so the lowest scale does not fill all of it.
  // Where the path really is that long, the next scale is much faster, and is chosen.
  const double path = rate_ == 0 ? 0 : 0.625 * rate_ * seconds(min_round_trip_);
  const double queue = std::max(scale * queue_bytes, rate_ * packet_size_ * queue_seconds);
  ceiling_ =
      std::clamp(std::max(scale * path, std::min(queue, socket_bytes_) / packet_size_), min_size, max_size);
}

}  // namespace grp::multicast::detail
