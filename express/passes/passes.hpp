#pragma once

// The rewrites of the IR. Each recognises a form, never a name, so a user's rules get them too.

#include "express/ir/program.hpp"
#include "express/ir/walk.hpp"

namespace grp::express {

/// Putting one tree into another can multiply their sizes, so passes stop doing it in time.
inline bool may_grow(const routine& target) { return target.nodes.size() < 20'000; }

/// Runs the program's passes on a lowered routine.
void optimise(program& in, routine& target);

// These simplify, and look at no other function.

/// Computes what is constant, and joins chains of constructors into one.
void fold_constants(program& in, routine& target);
/// USEDIN with a constant role becomes a slice of the reverse index.
void resolve_roles(program& in, routine& target);
/// A REPEAT that only goes through one aggregate becomes `for_each`.
void simplify_loops(program& in, routine& target);

/// Replaces recursions that collect ancestors with one search, or one union for each instance.
void replace_closures(program& in, routine& target);
/// A query that matches its element against something else looks up its candidates.
void index_joins(program& in, routine& target);
/// A test that depends only on an entity value's type is made once for each type.
void remember_type_tests(program& in, routine& target);
/// SIZEOF(QUERY) counts without building anything, and stops when the answer is known.
void fuse_counts(program& in, routine& target);
/// What does not change within a query is computed once for it, as is a query on an extent within a loop.
void hoist_invariants(program& in, routine& target);
/// Functions of one instance, and derived attributes, are remembered for each instance, or
/// inlined where they are trivial. Functions of points and directions are remembered by their content.
void remember_calls(program& in, routine& target);
/// An element is assigned without copying its aggregate, where no one could tell.
void update_in_place(program& in, routine& target);

/// Makes the routine note when it reads anything that a damaged record may have affected.
void watch_damage(routine& target);

// These make the variants of a function that passes call. They leave no body if it has the wrong form.
void build_fused(program& in, routine& target);
void build_solver(program& in, routine& target);

/// A function's body as loops and conditions around one kind of step, with its other variables
/// replaced by their values.
struct comprehension {
  node* steps =
      nullptr;  ///< A block of `for_each`, `branch` without ELSE, and the step. Null if it has another form.
  slot_number set = 0;
};

/// For a function that builds a SET from nothing. The step is `$set := $set + x`.
comprehension as_collection(routine& function);
/// For a function that gives FALSE unless it finds something. The step is `RETURN TRUE`.
comprehension as_search(routine& function);

/// The `match` and `either` nodes that a condition implies for the variable `element`: where one of them
/// fails, the condition is not TRUE and raises no fault. What they want reads none of `changing`.
std::vector<node*> matches_in(program& in, routine& target, const node& condition, slot_number element,
                              const std::vector<slot_number>& changing);

/// For a loop whose turns only add to a set, so that a repeated turn changes nothing: goes straight
/// through an instance's users, where it went through a filtered set of them.
node* loop_over_users(program& in, routine& target, node& loop);

/// The block `$set := []; steps; RETURN $set`.
node* collect(program& in, routine& into, slot_number set, const std::vector<node*>& steps);
/// The step `$set := $set + added`.
node* add_to(routine& into, slot_number set, node* added);
/// Declines unless `operand` is an instance.
node* one_instance(routine& into, node* operand);

}  // namespace grp::express
