#pragma once

// Collection policies turn the members' replies into the caller's answer.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <caf/make_message.hpp>

#include "grp/groups/error.hpp"
#include "grp/groups/messages.hpp"
#include "grp/groups/synchronisation.hpp"

namespace grp {

/// How the call ended for one member or, in a farm, for one task.
template <class T>
struct outcome {
  /// In a farm, the position of the task. Otherwise that among the outcomes or, in a stream, among the
  /// members, where a subgroup's outcomes count on from its own.
  std::uint64_t index = 0;
  std::string member;
  /// Meaningful if there is no error.
  T value{};
  caf::error error;
};

template <class Inspector, class T>
typename Inspector::result_type inspect(Inspector& f, outcome<T>& x) {
  return f(x.index, x.member, x.value, x.error);
}

/// The general form of a collection policy. By default the caller gets the reply that decided the
/// call, as it is.
struct collection_policy {
  /// Makes the answer from the replies, which are in the order of their parts.
  std::function<caf::message(std::span<reply>)> finish = {};
  /// If set, turns each reply into a message for the caller as it arrives.
  std::function<caf::message(reply&)> partial = {};
  /// Whether failed parts are passed in too. If so, they do not fail the call.
  bool includes_errors = false;
};

namespace detail {

caf::error unexpected_reply(const reply& x);

/// Fails the call.
[[noreturn]] void throw_error(caf::error error);

/// Takes the `Sequence` that a farm's worker or a subgroup answered with; null if it is none.
template <class Sequence>
Sequence* as_sequence(reply& x) {
  if (!x.value.match_elements<Sequence>()) return nullptr;
  auto& values = x.value.get_mutable_as<Sequence>(0);
  return !x.farmed || values.size() == x.count ? &values : nullptr;
}

template <class T>
std::vector<T> values_of(std::span<reply> replies) {
  std::vector<T> result;
  result.reserve(replies.size());
  for (auto& x : replies) {
    if (!x.farmed && x.value.match_elements<T>()) {
      result.push_back(x.value.move_if_unshared<T>(0));
    } else if (auto* values = as_sequence<std::vector<T>>(x)) {
      result.insert(result.end(), std::move_iterator{values->begin()}, std::move_iterator{values->end()});
    } else {
      throw_error(unexpected_reply(x));
    }
  }
  return result;
}

template <class T>
void append_outcomes(reply& x, std::uint64_t index, std::vector<outcome<T>>& result) {
  if (!x.farmed && x.value.match_elements<T>()) {
    result.push_back({index, x.member, x.value.move_if_unshared<T>(0), {}});
  } else if (auto* values = as_sequence<std::vector<T>>(x)) {
    for (auto&& value : *values) result.push_back({index++, x.member, std::move(value), {}});
  } else if (auto* nested = as_sequence<std::vector<outcome<T>>>(x)) {
    for (auto& y : *nested)
      result.push_back({index++, x.member + '/' + y.member, std::move(y.value), y.error});
  } else {
    auto error = x.error ? x.error : unexpected_reply(x);
    for (std::size_t i = 0; i < x.count; ++i) result.push_back({index++, x.member, T{}, error});
  }
}

template <class T>
caf::message gather(std::span<reply> replies) {
  return caf::make_message(values_of<T>(replies));
}

template <class T>
caf::message gather_outcomes(std::span<reply> replies) {
  std::vector<outcome<T>> result;
  for (auto& x : replies) append_outcomes(x, result.size(), result);
  return caf::make_message(std::move(result));
}

template <class T>
caf::message stream_outcomes(reply& x) {
  std::vector<outcome<T>> result;
  append_outcomes(x, x.first, result);
  return caf::make_message(partial_atom_v, std::move(result));
}

template <class Merger>
collection_policy make_merge(Merger merger) {
  using value = typename decltype(std::function{merger})::result_type;
  return {.finish = [merger](std::span<reply> replies) mutable {
    auto values = values_of<value>(replies);
    if constexpr (std::is_invocable_v<Merger&, value, value>) {
      if (values.empty()) return caf::make_message(value{});
      value result = std::move(values.front());
      for (std::size_t i = 1; i < values.size(); ++i)
        result = merger(std::move(result), std::move(values[i]));
      return caf::make_message(std::move(result));
    } else {
      return caf::make_message(merger(std::move(values)));
    }
  }};
}

}  // namespace detail
}  // namespace grp
