#include "multicast/protocol/straggler_watch.hpp"

#include <algorithm>

#include "multicast/blocks/block.hpp"

namespace grp::multicast::detail {
namespace {

constexpr duration period = 500ms, trial_period = 100ms, longest_trial_pause = 16s;

/// Serving a receiver apart takes its share of the sender's link, so a small gain is no gain.
constexpr double worthwhile_speed_up = 3;

}  // namespace

std::optional<member_id> straggler_watch::observe(holdup cause, const summary& lane, packet_number sent,
                                                  packet_number window, time_point now) {
  if (!period_began_) begin_period(sent, now);
  if (culprit_) blame_[*culprit_] += now - observed_;
  observed_ = now;
  culprit_.reset();
  if (cause == holdup::window && lane.seen.high > lane.seen.low &&
      lane.seen.high - lane.seen.low >= window / 2)
    culprit_ = {cause, lane.seen.laggard};
  if (cause == holdup::span && lane.consumed.high >= lane.consumed.low + block_span / 2)
    culprit_ = {cause, lane.consumed.laggard};

  const auto elapsed = now - *period_began_;
  if (elapsed < (trial_ ? trial_period : period)) return {};
  const double rate = (std::max(lane.seen.high, sent_before_) - sent_before_) / seconds(elapsed);
  const auto worst = std::max_element(blame_.begin(), blame_.end(),
                                      [](const auto& a, const auto& b) { return a.second < b.second; });
  duration blamed{};
  for (const auto& entry : blame_) blamed += entry.second;

  std::optional<member_id> verdict;
  if (trial_) {
    if (rate >= worthwhile_speed_up * trial_->rate_before) {
      verdict = trial_->suspect;
    } else {
      next_trial_ = now + trial_pause_;
      trial_pause_ = std::min(2 * trial_pause_, longest_trial_pause);
    }
    trial_.reset();
  } else if (blamed > elapsed * 3 / 5) {
    if (worst->first.first == holdup::span)
      verdict = worst->first.second;
    else if (now >= next_trial_)
      trial_ = trial{worst->first.second, rate};
  }
  begin_period(sent, now);
  return verdict;
}

void straggler_watch::begin_period(packet_number sent, time_point now) {
  period_began_ = now;
  sent_before_ = sent;
  blame_.clear();
}

}  // namespace grp::multicast::detail
