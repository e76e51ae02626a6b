#pragma once

// Synchronisation policies decide when a call is over.

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <caf/error.hpp>
#include <caf/message.hpp>

namespace grp {

/// How one part of a call ended. Each part ends exactly once.
struct reply {
  /// The part's position among the chosen members; in a farm, that of its first task.
  std::size_t first = 0;
  /// 1; in a farm, the number of its tasks.
  std::size_t count = 1;
  bool farmed = false;
  /// Who answered or was lost. Empty if no member had the part.
  std::string member = {};
  caf::message value = {};
  caf::error error = {};
};

/// The state of a call, counted in parts; in a farm, in tasks.
struct call_progress {
  std::size_t total = 0;
  std::size_t answered = 0;
  std::size_t failed = 0;
  /// Still held back by the group.
  std::size_t unsent = 0;
  /// In the order of arrival. A streamed call keeps no values.
  std::span<const reply> replies = {};

  std::size_t pending() const noexcept { return total - answered - failed; }
};

enum class decision { wait, met, unmet };

/// Asked when the call begins and after each change. `wait` means `unmet` once nothing is pending.
using synchronisation = std::function<decision(const call_progress&)>;

/// Every part must be answered. The default. `await(grp::all)` stands for this.
decision every_answer(const call_progress& progress);

/// More than half of the parts must be answered.
decision majority(const call_progress& progress);

/// The first `count` answers. `await(grp::one)` stands for `answers(1)`.
synchronisation answers(std::size_t count);

/// The answer of the member with that name.
synchronisation answer_from(std::string name);

/// The first answer of type `T` that satisfies the predicate.
template <class T, class Predicate>
synchronisation until(Predicate accept) {
  return [accept](const call_progress& progress) {
    if (progress.replies.empty()) return decision::wait;
    const auto& value = progress.replies.back().value;
    return value.match_elements<T>() && accept(value.get_as<T>(0)) ? decision::met : decision::wait;
  };
}

/// More than half of the members must give equal answers of type `T`.
template <class T>
decision agreement(const call_progress& progress) {
  std::vector<std::pair<const T*, std::size_t>> votes;
  std::size_t most = 0;
  for (const auto& x : progress.replies) {
    if (!x.value.match_elements<T>()) continue;
    const auto& value = x.value.get_as<T>(0);
    auto same = std::find_if(votes.begin(), votes.end(), [&](const auto& y) { return *y.first == value; });
    if (same == votes.end()) same = votes.insert(same, {&value, 0});
    most = std::max(most, ++same->second);
  }
  if (2 * most > progress.total) return decision::met;
  return 2 * (most + progress.pending()) > progress.total ? decision::wait : decision::unmet;
}

}  // namespace grp
