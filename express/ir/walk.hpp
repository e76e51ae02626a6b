#pragma once

// What passes need to study and rebuild trees.

#include <absl/functional/function_ref.h>

#include "express/ir/node.hpp"

namespace grp::express {

/// Whether the node gives its `slot` a value for its operands to read.
bool binds_slot(const node& tree);

bool any_node(const node& tree, absl::FunctionRef<bool(const node&)> test);

/// Replaces each node, operands first, with what `change` returns for it.
void rewrite(node*& tree, absl::FunctionRef<node*(node&)> change);

bool reads(const node& tree, slot_number slot);
bool assigns(const node& tree, slot_number slot);
/// The slots that it assigns or binds.
std::vector<slot_number> slots_set_in(const node& tree);
/// The slots that it reads and does not bind itself.
std::vector<slot_number> free_slots(const node& tree);

/// Whether two trees compute the same, whichever slots their loops use.
bool equivalent(const node& a, const node& b);

node* clone(routine& into, const node& tree);
/// A copy in which `slot` reads as `replacement`.
node* substitute(routine& into, const node& tree, slot_number slot, const node& replacement);
/// A copy of a tree of `from`, with the slots that it binds moved to new slots of `into`.
node* transplant(routine& into, const routine& from, const node& tree);

/// False only if it can raise no fault but running out.
bool may_fault(const dictionary& schema, const node& tree);

/// The parts of a condition that must all hold.
std::vector<node*> conjuncts(node& condition);

/// The aggregate that a condition says is not empty, or null.
const node* tested_not_empty(const node& condition);

/// A listing for people, one statement a line.
std::string to_string(const dictionary& schema, const routine& compiled);

}  // namespace grp::express
