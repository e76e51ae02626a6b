#pragma once

#include "express/eval/machine.hpp"

namespace grp::express {

/// Gives every node of a tree the code that runs it.
void link(node& tree);

/// What a `hoisted` slot holds until its value is computed.
inline const value not_yet_hoisted(value_kind::unset, storage::scratch, 0, std::uint32_t{0},
                                   std::uint64_t{0});

/// Runs `work`, within which a `hoisted` slot keeps its value once it is computed.
template <class Work>
auto with_hoisted(value& slot, machine& m, Work work) {
  slot = not_yet_hoisted;
  const auto result = work();
  m.pins -= slot != not_yet_hoisted;
  return result;
}

// Each of these links the operations of its file, and returns whether the node is one of them.
bool link_statement(node& tree);
bool link_condition(node& tree);
bool link_loop(node& tree);

}  // namespace grp::express
