#include "multicast/protocol/congestion_window.hpp"

#include <algorithm>
#include <cmath>

namespace grp::multicast::detail {
namespace {

constexpr double min_size = 8, initial_size = 64, max_size = 4096;
constexpr double cut_factor = 0.7;

/// The queue that the window may build: this many bytes, or this much time on a fast link.
constexpr double queue_bytes = 192 * 1024, queue_seconds = 0.003;

}  // namespace

congestion_window::congestion_window()
    : size_(initial_size), sent_at_(2 * static_cast<std::size_t>(max_size)) {}

void congestion_window::set_path(std::size_t packet_size, std::size_t socket_bytes) {
  packet_size_ = packet_size;
  socket_bytes_ = socket_bytes;
  size_ = std::min(size_, ceiling());
}

void congestion_window::on_sent(packet_number number, time_point now) {
  sent_ = number;
  sent_at_[number % sent_at_.size()] = now;
}

void congestion_window::on_ack(packet_number seen, std::optional<double> loss, time_point now) {
  if (seen <= acked_ || seen > sent_) return;
  acked_ = seen;
  if (in_flight() < sent_at_.size())
    min_round_trip_ = std::min(min_round_trip_, now - sent_at_[seen % sent_at_.size()]);
  if (seen / loss_interval == interval_start_ / loss_interval) return;

  if (interval_start_ != 0 && now > interval_started_) {
    // Averaging the time for each packet keeps a burst of acknowledgements from inflating the rate.
    const auto spacing = seconds(now - interval_started_) / (seen - interval_start_);
    rate_ = 1 / (rate_ == 0 ? spacing : 0.75 / rate_ + 0.25 * spacing);
  }
  interval_start_ = seen;
  interval_started_ = now;
  if (!loss)
    ignore_loss_until_ = sent_ + 2 * loss_interval;
  else if (seen >= ignore_loss_until_)
    on_interval(*loss);
  size_ = std::min(size_, ceiling());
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
  size_ = std::max(min_size, size_ * cut_factor);
  ignore_loss_until_ = (sent_ / loss_interval + 2) * loss_interval;
}

double congestion_window::ceiling() const {
  const double path = rate_ == 0 ? 0 : 2 * rate_ * seconds(min_round_trip_);
  const double queue = std::min(std::max(queue_bytes, rate_ * packet_size_ * queue_seconds), socket_bytes_);
  return std::clamp(path + queue / packet_size_, min_size, max_size);
}

}  // namespace grp::multicast::detail
