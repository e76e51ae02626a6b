#pragma once

#include "express/ir/node.hpp"

namespace grp::express {

/// Gives every node of a tree the code that runs it.
void link(node& tree);

/// What a `hoisted` slot holds until its value is computed.
inline const value not_yet_hoisted(value_kind::unset, storage::scratch, 0, std::uint32_t{0},
                                   std::uint64_t{0});

// Each of these links the operations of its file, and returns whether the node is one of them.
bool link_statement(node& tree);
bool link_condition(node& tree);
bool link_loop(node& tree);

}  // namespace grp::express
