#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <caf/actor.hpp>

namespace grp {

/// An ordinary actor, and what a group knows about it.
struct member {
  caf::actor handle = {};
  /// Unique in the group. The group chooses one if this is empty.
  std::string name = {};
  std::vector<std::string> labels = {};
  /// Its share of a scatter by weight. A subgroup's is the sum of its members' weights.
  double weight = 1;
  /// Marks a group in another process. Groups in this process are recognised without it.
  bool is_group = false;
  /// The tasks that it works on at once, for example with threads. A farm gives it no smaller chunks.
  std::uint32_t width = 1;
};

/// The members at one moment, in the order in which they joined. Each change has a higher number.
struct view {
  std::uint64_t number = 0;
  std::vector<member> members;
  /// The ordinary actors in the group, those in subgroups included. Each counts as its width.
  std::uint64_t actors = 0;
  /// The levels of groups, this one included.
  std::uint32_t depth = 1;
};

/// What a member has done since it joined. A task is a farm's task, or one part of any other call
/// except a retained broadcast.
struct member_stats {
  std::string name;
  /// Tasks for which its answer was the one that counted.
  std::uint64_t tasks_done = 0;
  /// Tasks that it held when it was lost, and that were offered to the others.
  std::uint64_t tasks_reassigned = 0;
  /// Tasks that it held for so long that a second member was given them too.
  std::uint64_t tasks_hedged = 0;
  bool present = true;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, member& x) {
  return f(x.handle, x.name, x.labels, x.weight, x.is_group, x.width);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, view& x) {
  return f(x.number, x.members, x.actors, x.depth);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, member_stats& x) {
  return f(x.name, x.tasks_done, x.tasks_reassigned, x.tasks_hedged, x.present);
}

}  // namespace grp
