#include "multicast/protocol/straggler_watch.hpp"

#include <algorithm>

#include "multicast/blocks/block.hpp"

namespace grp::multicast::detail {
namespace {

constexpr duration period = 500ms, trial_period = 100ms, longest_trial_pause = 16s;

/// Serving a receiver apart takes its share of the sender's link, so a small gain is no gain.
constexpr double worthwhile_speed_up = 2.5;

}  // namespace

std::optional<member_id> straggler_watch::observe(holdup cause, const summary& lane, packet_number sent,
                                                  packet_number window, time_point now) {
  if (culprit_) blame_[*culprit_] += now - observed_;
  observed_ = now;
  culprit_.reset();
  if (cause == holdup::window && lane.seen.high > lane.seen.low &&
      lane.seen.high - lane.seen.low >= window / 2)
    culprit_ = {cause, lane.seen.laggard};
  if (cause == holdup::span && lane.consumed.high >= lane.consumed.low + block_span / 2)
    culprit_ = {cause, lane.consumed.laggard};

  time_leader(cause, lane.consumed, now);

  std::optional<member_id> verdict;
  if (period_began_) {
    const auto elapsed = now - *period_began_;
    if (elapsed < (mode_ == pacing::by_fastest ? trial_period : period)) return {};
    verdict = end_period(lane, elapsed, now);
  }
  period_began_ = now;
  sent_before_ = sent;
  seen_before_ = lane.seen.low;
  consumed_before_ = lane.consumed.low;
  blame_.clear();
  return verdict;
}

void straggler_watch::time_leader(holdup cause, const spread& consumed, time_point now) {
  if (consumed.high <= consumed.low + block_span / 4) {
    breakaway_ = {consumed.high, now};
  } else if (cause == holdup::span && breakaway_ && now > breakaway_->second) {
    leader_rate_ =
        (consumed.high - std::min(consumed.high, breakaway_->first)) / seconds(now - breakaway_->second);
    breakaway_.reset();
  }
}

std::optional<member_id> straggler_watch::end_period(const summary& lane, duration elapsed, time_point now) {
  const auto rate = [&](packet_number from, packet_number to) {
    return to > from ? (to - from) / seconds(elapsed) : 0;
  };
  if (mode_ == pacing::by_fastest) {
    fastest_rate_ = rate(sent_before_, lane.seen.high);
    // Only now is the gap wide enough to tell a slow parent from a slow child.
    suspect_ = lane.seen.laggard;
  } else {
    slowest_rate_ = rate(seen_before_, lane.seen.low);
  }

  if (mode_ != pacing::by_slowest) {
    const bool far_slower = fastest_rate_ > worthwhile_speed_up * slowest_rate_;
    const bool had_its_chance = mode_ != pacing::by_fastest;
    mode_ = far_slower && !had_its_chance ? pacing::by_slowest_with_longest_queue : pacing::by_slowest;
    if (mode_ != pacing::by_slowest) return {};
    next_trial_ = now + trial_pause_;
    trial_pause_ = std::min(2 * trial_pause_, longest_trial_pause);
    return far_slower ? std::optional(suspect_) : std::nullopt;
  }

  duration blamed{};
  for (const auto& entry : blame_) blamed += entry.second;
  if (blamed < elapsed * 3 / 5) return {};
  const auto worst = std::max_element(blame_.begin(), blame_.end(),
                                      [](const auto& a, const auto& b) { return a.second < b.second; });
  if (worst->first.first == holdup::span) {
    const bool far_slower = leader_rate_ >= worthwhile_speed_up * rate(consumed_before_, lane.consumed.low);
    return far_slower ? std::optional(worst->first.second) : std::nullopt;
  }
  if (now >= next_trial_) mode_ = pacing::by_fastest;
  return {};
}

}  // namespace grp::multicast::detail
