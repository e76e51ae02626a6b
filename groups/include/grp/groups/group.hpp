#pragma once

#include <concepts>
#include <vector>

#include <caf/actor.hpp>
#include <caf/fwd.hpp>

#include "grp/groups/error.hpp"
#include "grp/groups/member.hpp"
#include "grp/groups/messages.hpp"
#include "grp/groups/rule.hpp"

namespace grp {

/// The limits that bound a group's memory when its members are slow.
struct group_options {
  /// Unanswered messages that one member may have. Further ones wait in the group.
  std::size_t window = 64;
  /// Calls that the group holds at once. Further ones fail at once with `errc::overloaded`.
  std::size_t max_calls = 4096;
};

/// Spawns a group: an actor that applies the first matching rule to each message, and understands
/// those in messages.hpp. It ends like any actor, or with its system's `grp::node`; its members live on.
/// Throws `std::invalid_argument` for a member that a join would refuse, a limit of zero, or a
/// retained rule that is not a broadcast.
caf::actor make_group(caf::actor_system& system, std::vector<member> members, const std::vector<rule>& rules,
                      group_options options = {});

template <std::same_as<rule>... Rules>
caf::actor make_group(caf::actor_system& system, std::vector<member> members, const Rules&... rules) {
  return make_group(system, std::move(members), std::vector<rule>{rules...});
}

/// As above, for members that need no names, labels or weights.
template <std::same_as<caf::actor> Actor, std::same_as<rule>... Rules>
caf::actor make_group(caf::actor_system& system, const std::vector<Actor>& actors, const Rules&... rules) {
  std::vector<member> members;
  members.reserve(actors.size());
  for (const auto& handle : actors) members.push_back({handle});
  return make_group(system, std::move(members), rules...);
}

}  // namespace grp
