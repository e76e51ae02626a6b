// The solver variants of a function `f(x, y)` that searches: for one argument, the set of all values of the
// other for which it is TRUE.

#include "express/passes/passes.hpp"

namespace grp::express {
namespace {

/// Turns the steps of a search into steps that collect the values of one parameter.
class solver {
 public:
  solver(routine& target, slot_number unknown)
      : target_(target), unknown_(unknown), set_(target.new_slot()) {}

  slot_number set() const { return set_; }

  /// Returns null for steps that it cannot solve exactly.
  node* block(const node& steps) {
    node* result = target_.make(op::block);
    for (const node* step : steps.operands) {
      node* solved = nullptr;
      if (step->kind == op::branch && !is_known((*step)[0])) {
        if ((*step)[1].operands.size() == 1 && (*step)[1][0].kind == op::give) solved = solve((*step)[0]);
      } else if (step->kind != op::give && is_known((*step)[0])) {
        if (node* inner = block((*step)[1])) {
          solved = clone(target_, *step);
          solved->operands[1] = inner;
        }
      }
      if (solved == nullptr) return nullptr;
      result->operands.push_back(solved);
    }
    return result;
  }

 private:
  bool is_known(const node& tree) const { return !reads(tree, unknown_); }

  node* solve(const node& condition) {
    if (condition.kind == op::logical_or) {
      node* left = solve(condition[0]);
      node* right = solve(condition[1]);
      return left != nullptr && right != nullptr ? target_.make(op::block, {left, right}) : nullptr;
    }
    if (condition.kind == op::call && &condition.callee->origin == &target_.origin &&
        condition[unknown_].is_variable(unknown_) && is_known(condition[1 - unknown_]))
      return add_to(target_, set_,
                    target_.make_call(op::memo_call, target_,
                                      {one_instance(target_, clone(target_, condition[1 - unknown_]))}));
    const node* common = tested_not_empty(condition);
    const node& pair = common != nullptr ? *common : condition;
    if (pair.operands.size() != 2 || is_known(pair[0]) == is_known(pair[1])) return nullptr;
    const node& open = pair[is_known(pair[0]) ? 1 : 0];
    node* known = clone(target_, pair[is_known(pair[0]) ? 0 : 1]);
    if (common != nullptr) return pair.kind == op::multiply ? solve_inverse(open, known) : nullptr;
    if (pair.kind == op::same && open.is_variable(unknown_))
      return add_to(target_, set_, target_.make(op::aggregate, {known}));
    if (pair.kind == op::in && pair[0].is_variable(unknown_))
      return add_to(target_, set_, target_.make(op::instances_only, {known}));
    if (pair.kind != op::both_hold && pair.kind != op::logical_and) return nullptr;
    node* rest = solve(open);
    return rest == nullptr ? nullptr : target_.make(op::branch, {known, rest, target_.make(op::block)});
  }

  /// `users * y.inverse` is not empty just for the y that those users refer to.
  node* solve_inverse(const node& open, node* users) {
    const attribute* inverse =
        open.kind == op::attribute && open[0].is_variable(unknown_) ? open.of_attribute : nullptr;
    if (inverse == nullptr || inverse->role == nullptr || inverse->original->redeclared ||
        !inverse->declared->base->is_aggregate())
      return nullptr;
    const slot_number user = target_.new_slot();
    node* referred = target_.make(op::targets, {target_.make_variable(user)});
    referred->of_attribute = inverse->role;
    referred->of_entity = inverse->user;
    node* owners = target_.make(op::restrict_to, {referred});
    owners->of_entity = inverse->owner;
    return target_.make_in(user, op::for_each,
                           {target_.make(op::instances_only, {users}), add_to(target_, set_, owners)});
  }

  routine& target_;
  slot_number unknown_;
  slot_number set_;
};

}  // namespace

void build_solver(program& in, routine& target) {
  routine& function = in.compiled(target.origin, variant::normal);
  const comprehension form = function.parameters == 2 ? as_search(function) : comprehension{};
  if (form.steps == nullptr) return;
  const slot_number unknown = target.kind == variant::solve_second ? 1 : 0;
  target.parameters = target.variables = 1;
  target.frame_size = function.frame_size;
  solver solving(target, unknown);
  node* steps = solving.block(*form.steps);
  if (steps == nullptr) return;
  if (unknown == 0) steps = substitute(target, *steps, 1, *target.make_variable(0));
  target.body = collect(in, target, solving.set(), steps->operands);
  target.worth_remembering = true;
}

}  // namespace grp::express
