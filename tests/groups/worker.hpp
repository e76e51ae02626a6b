#pragma once

// The member that the tests use, in their own process or on local nodes.

#include <atomic>
#include <string>
#include <vector>

#include <caf/fwd.hpp>

#include "grp/groups/group.hpp"
#include "grp/groups/node.hpp"

namespace grp::test {

/// Counts how often this process serialises it.
struct counted {
  static inline std::atomic<int> saves = 0;

  int value = 0;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, counted& x) {
  counted::saves += std::is_base_of_v<caf::serializer, Inspector>;
  return f(x.value);
}

}  // namespace grp::test

CAF_BEGIN_TYPE_ID_BLOCK(grp_test, first_custom_type_id)

CAF_ADD_TYPE_ID(grp_test, (grp::test::counted))
CAF_ADD_TYPE_ID(grp_test, (std::vector<int>))
CAF_ADD_TYPE_ID(grp_test, (std::vector<grp::outcome<int>>))

// () or (int key) -> its name
CAF_ADD_ATOM(grp_test, grp::test, name_atom, "name")
// () -> the number that it was spawned with, or an error if that is negative
CAF_ADD_ATOM(grp_test, grp::test, number_atom, "number")
// (vector<int>) -> their sum; (vector<int>, counted) -> that plus its value;
// (vector<int>, vector<int>, int factor) -> factor times their dot product
CAF_ADD_ATOM(grp_test, grp::test, sum_atom, "sum")
// (vector<int>) -> each one's square plus the size of the loaded bytes; see `fatal_task` and `bad_task`
CAF_ADD_ATOM(grp_test, grp::test, square_atom, "square")
// (bytes) keeps them; an error if they equal its name
CAF_ADD_ATOM(grp_test, grp::test, load_atom, "load")
// () -> the bytes that it keeps
CAF_ADD_ATOM(grp_test, grp::test, loaded_atom, "loaded")
// (int) or (int, bytes) notes the number
CAF_ADD_ATOM(grp_test, grp::test, note_atom, "note")
// () -> vector<int>, its notes
CAF_ADD_ATOM(grp_test, grp::test, notes_atom, "notes")
// (int milliseconds) keeps its thread busy for that long
CAF_ADD_ATOM(grp_test, grp::test, spin_atom, "spin")
// () leaves all other mail unread until `resume_atom`
CAF_ADD_ATOM(grp_test, grp::test, pause_atom, "pause")
CAF_ADD_ATOM(grp_test, grp::test, resume_atom, "resume")
// (actor, bytes) -> that actor's answer to `name_atom`
CAF_ADD_ATOM(grp_test, grp::test, ask_atom, "ask")

CAF_END_TYPE_ID_BLOCK(grp_test)

namespace grp::test {

/// Kills the worker that meets it: its process if that is a local node, or else its actor.
inline constexpr int fatal_task = -1;

/// Makes the worker answer with an error.
inline constexpr int bad_task = -2;

/// "worker" takes (name, number), and "summer" a vector<int>, whose sum becomes its number.
/// "subgroup" takes (vector<member>) and has `nested_rules`.
services test_services(bool in_child);

void configure_for_tests(caf::actor_system_config& config, reach scope);

/// Rules for groups at every level of a hierarchy. The answer to `name_atom` cannot cross to another node.
std::vector<rule> nested_rules();

}  // namespace grp::test
