#pragma once

// Mapping policies choose the members that take part in a call.

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <caf/message.hpp>

#include "grp/groups/member.hpp"

namespace grp {

/// A member that can take part in a call.
struct candidate {
  const member* info = nullptr;
  /// Messages that it has not answered yet.
  std::size_t load = 0;
  /// Units of work a second, as measured on earlier calls of this rule; 0 before the first.
  double speed = 0;
};

struct mapping_context {
  const caf::message& request;
  /// The units of work in the request: the size of its scattered or farmed argument, else 1.
  std::size_t work;
  /// In the order of the view. Never empty.
  std::span<const candidate> candidates;
};

/// Positions in `mapping_context::candidates`, each at most once.
struct selection {
  /// These get the call, and their answers are gathered in this order. If empty, the call fails.
  std::vector<std::size_t> chosen = {};
  /// These, too, may take over work in an idempotent call.
  std::vector<std::size_t> reserves = {};
};

/// Each group has its own copy and calls it from one thread at a time, so it may keep state.
using mapping = std::function<selection(const mapping_context&)>;

/// Every member. The default. `to(grp::all)` stands for this.
mapping everyone();

/// One member, each in turn. `to(grp::one)` stands for this.
mapping round_robin();

/// One member at random.
mapping random_member(std::uint64_t seed = 0);

/// The `count` members with the fewest unanswered messages; equals take turns.
mapping least_loaded(std::size_t count = 1);

/// Exactly these members, in this order. The call fails if one is missing.
mapping named(std::vector<std::string> names);

/// Applies `then` to the members that carry the label.
mapping labelled(std::string label, mapping then = everyone());

/// The fewest members that finish the work in `time` at their measured speeds. Everyone, if that is
/// not enough or a member has not been measured yet.
mapping enough_for(std::chrono::nanoseconds time);

/// One member by the request's key. A key moves only when its member leaves or a new member takes it.
mapping consistent_hash(std::function<std::uint64_t(const caf::message&)> key);

namespace detail {

[[noreturn]] void throw_missing_argument();

/// The position of the first argument of type `T`. The call fails with `bad_request` if there is none.
template <class T>
std::size_t find_argument(const caf::message& request) {
  for (std::size_t i = 0; i < request.size(); ++i) {
    if (request.match_element<T>(i)) return i;
  }
  throw_missing_argument();
}

}  // namespace detail

/// As above; the key is the request's first argument of type `Key`.
template <class Key>
mapping consistent_hash() {
  return consistent_hash([](const caf::message& request) {
    return std::hash<Key>{}(request.get_as<Key>(detail::find_argument<Key>(request)));
  });
}

}  // namespace grp
