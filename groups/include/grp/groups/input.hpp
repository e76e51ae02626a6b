#pragma once

// Input policies turn a request into the messages that the members get.

#include <chrono>
#include <functional>
#include <iterator>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include <caf/make_message.hpp>
#include <caf/message.hpp>

#include "grp/groups/mapping.hpp"

namespace grp {

/// The weights of the chosen members, one for each part to make.
using weights = std::span<const double>;

struct portion {
  std::size_t first = 0;
  std::size_t count = 0;
};

/// Cuts `total` items into consecutive portions in proportion to the weights, losing none.
std::vector<portion> portions(std::size_t total, weights shares);

/// Splits a sequence, such as a vector or a string, in proportion to the members' weights.
template <class Sequence>
std::vector<Sequence> by_weight(const Sequence& whole, weights shares) {
  std::vector<Sequence> parts;
  parts.reserve(shares.size());
  for (auto [first, count] : portions(whole.size(), shares)) {
    parts.emplace_back(std::next(whole.begin(), first), std::next(whole.begin(), first + count));
  }
  return parts;
}

/// Splits a sequence into parts whose sizes differ by at most one.
template <class Sequence>
std::vector<Sequence> evenly(const Sequence& whole, weights shares) {
  return by_weight(whole, std::vector<double>(shares.size(), 1.0));
}

struct farm_options {
  /// Chunks sent ahead of the one that a member works on, to hide the round trip.
  std::size_t prefetch = 1;
  /// Chunks grow until they take about this long, and shrink again as the tasks run out.
  std::chrono::nanoseconds chunk_time = std::chrono::milliseconds{50};
  /// For each unit of a member's width, so that a subgroup's chunks keep all its members busy.
  std::size_t max_chunk = std::numeric_limits<std::size_t>::max();
  /// Lets members that join during the call take tasks too.
  bool admit_joiners = false;
};

/// The general form of an input policy. By default every member gets the request as it is.
struct input_policy {
  /// Makes at most one message for each weight.
  std::function<std::vector<caf::message>(const caf::message& request, weights)> split = {};
  /// Set for a farm, instead of `split`: makes the message for some of the request's tasks.
  std::function<caf::message(const caf::message& request, portion tasks)> chunk = {};
  /// The units of work in a request or a part, 1 if unset. For a farm, the number of tasks.
  std::function<std::size_t(const caf::message&)> measure = {};
  farm_options farming = {};
};

namespace detail {

/// A message that shares all arguments with `whole` but one, which is the only one of `value`.
caf::message replace_argument(const caf::message& whole, std::size_t position, caf::message value);

template <class T>
std::size_t locate(const caf::message& request, std::optional<std::size_t> position) {
  if (!position) return find_argument<T>(request);
  if (*position >= request.size() || !request.match_element<T>(*position)) throw_missing_argument();
  return *position;
}

/// One argument's pieces, each alone in a message.
struct split_argument {
  std::size_t position = 0;
  std::vector<caf::message> pieces;
};

/// Makes `policy` split one more argument.
void add_splitter(input_policy& policy, std::function<split_argument(const caf::message&, weights)> splitter);

template <class Splitter>
void add_scatter(input_policy& policy, Splitter splitter, std::optional<std::size_t> position) {
  using argument = typename decltype(std::function{splitter})::result_type::value_type;
  add_splitter(policy, [splitter, position](const caf::message& request, weights shares) mutable {
    split_argument result{locate<argument>(request, position), {}};
    for (auto& piece : splitter(request.get_as<argument>(result.position), shares)) {
      result.pieces.push_back(caf::make_message(std::move(piece)));
    }
    return result;
  });
  if constexpr (requires(const argument& x) { x.size(); }) {
    if (policy.measure) return;
    policy.measure = [position](const caf::message& x) -> std::size_t {
      return x.get_as<argument>(locate<argument>(x, position)).size();
    };
  }
}

template <class Task>
input_policy make_farm(farm_options options) {
  using tasks = std::vector<Task>;
  auto chunk = [](const caf::message& request, portion range) {
    auto position = find_argument<tasks>(request);
    auto first = request.get_as<tasks>(position).begin() + range.first;
    return replace_argument(request, position, caf::make_message(tasks(first, first + range.count)));
  };
  auto measure = [](const caf::message& x) { return x.get_as<tasks>(find_argument<tasks>(x)).size(); };
  return {.chunk = chunk, .measure = measure, .farming = options};
}

}  // namespace detail

/// The policy that `rule::scatter` makes, for use outside a rule.
template <class Splitter>
input_policy scattered(Splitter splitter, std::optional<std::size_t> position = {}) {
  input_policy policy;
  detail::add_scatter(policy, std::move(splitter), position);
  return policy;
}

}  // namespace grp
