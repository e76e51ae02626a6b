// Three forms of function that build a set:
//
//   distinct(a)       adds each element of a.
//   reach(x, seen)    for each y in next(x) that is not in seen + x, adds y and reach(y, seen + x).
//                     As written it follows every path; one depth-first search gives the same.
//   gather(x)         adds own(x), and then own(y) for each y in reach(x, []). Without a cycle that is
//                     own(x) and then gather(y) for each y in next(x): the fused variant, which is
//                     remembered for each instance, so that the whole model takes linear time.
//
// Each keeps the order of the elements, and falls back on the function as written for data that it
// does not cover.

#include "express/passes/passes.hpp"

namespace grp::express {
namespace {

const node* only_step(const node& block, op kind) {
  return block.operands.size() == 1 && block[0].kind == kind ? &block[0] : nullptr;
}

/// What a step `$set := $set + x` adds, or null.
const node* added_by(const node& step) { return step.kind == op::assign ? &step[0][1] : nullptr; }

const node& without_conform(const node& tree) {
  const bool keeps_order = tree.kind == op::conform && tree.static_type->base->kind != type_kind::array;
  return keeps_order ? tree[0] : tree;
}

bool is_distinct(const routine& function, const comprehension& form) {
  const node* loop = function.parameters == 1 ? only_step(*form.steps, op::for_each) : nullptr;
  const node* step = loop != nullptr ? only_step((*loop)[1], op::assign) : nullptr;
  return step != nullptr && (*loop)[0].is_variable(0) && added_by(*step)->is_variable(loop->slot);
}

/// next($0) of a function of the form `reach`, or null.
const node* next_of_reach(const routine& function, const comprehension& form) {
  const node* loop =
      function.parameters == 2 && form.steps != nullptr ? only_step(*form.steps, op::for_each) : nullptr;
  const node* unseen = loop != nullptr ? only_step((*loop)[1], op::branch) : nullptr;
  if (unseen == nullptr || reads((*loop)[0], 1) || (*unseen)[0].kind != op::logical_not) return nullptr;
  const auto is_seen = [](const node& tree) {
    const node& sum = without_conform(tree);
    return sum.kind == op::add && sum[0].is_variable(1) && sum[1].is_variable(0);
  };
  const node& test = (*unseen)[0][0];
  const node& steps = (*unseen)[1];
  if (test.kind != op::in || !test[0].is_variable(loop->slot) || !is_seen(test[1]) ||
      steps.operands.size() != 2)
    return nullptr;
  const node* element = added_by(steps[0]);
  const node* rest = added_by(steps[1]);
  const bool matches = element != nullptr && element->is_variable(loop->slot) && rest != nullptr &&
                       steps[1][0].kind == op::add && rest->kind == op::call &&
                       &rest->callee->origin == &function.origin && (*rest)[0].is_variable(loop->slot) &&
                       is_seen((*rest)[1]);
  return matches ? &(*loop)[0] : nullptr;
}

/// Whether a function gives the distinct elements of its argument.
bool calls_distinct(program& in, const node& tree) {
  if (tree.kind != op::call || tree.operands.size() != 1) return false;
  routine& function = in.compiled(tree.callee->origin, variant::normal);
  const comprehension form = as_collection(function);
  return form.steps != nullptr && is_distinct(function, form);
}

}  // namespace

node* loop_over_users(program& in, routine& target, node& loop) {
  node* source = loop.operands[0];
  node* body = loop.operands[1];
  for (; source->kind != op::users; source = source->operands[0]) {
    if (source->kind == op::query) {
      node* wanted = substitute(target, (*source)[1], source->slot, *target.make_variable(loop.slot));
      body = target.make(op::branch, {wanted, body, target.make(op::block)});
    } else if (source->kind != op::instances_only && &without_conform(*source) == source &&
               !calls_distinct(in, *source)) {
      return &loop;
    }
  }
  return target.make_in(loop.slot, op::for_each, {source, body});
}

void build_fused(program& in, routine& target) {
  routine& function = in.compiled(target.origin, variant::normal);
  const comprehension form = as_collection(function);
  if (function.parameters != 1 || form.steps == nullptr || form.steps->operands.empty()) return;
  node& ancestors = *form.steps->operands.back();
  form.steps->operands.pop_back();
  if (ancestors.kind != op::for_each || reads(ancestors[1], 0)) return;
  const node& call = without_conform(ancestors[0]);
  if (call.kind != op::call || call.operands.size() != 2 || !call[0].is_variable(0) ||
      call[1].kind != op::constant || !call[1].constant.is_aggregate() || call[1].constant.size() != 0 ||
      !equivalent(*form.steps,
                  *substitute(function, ancestors[1], ancestors.slot, *function.make_variable(0))))
    return;
  routine& search = in.compiled(call.callee->origin, variant::normal);
  const node* next = next_of_reach(search, as_collection(search));
  if (next == nullptr) return;

  target.parameters = target.variables = 1;
  target.frame_size = std::max(function.frame_size, search.variables);
  std::vector<node*> steps = clone(target, *form.steps)->operands;
  node* parents = target.make(op::instances_only, {transplant(target, search, *next)});
  const slot_number parent = target.new_slot();
  node* recursion = target.make_call(op::memo_call, target, {target.make_variable(parent)});
  steps.push_back(target.make_in(parent, op::for_each, {parents, add_to(target, form.set, recursion)}));
  target.body = collect(in, target, form.set, steps);
  target.worth_remembering = true;
}

void replace_closures(program& in, routine& target) {
  const comprehension form = target.kind == variant::main ? as_collection(target) : comprehension{};
  if (form.steps == nullptr) return;
  node* shortcut = nullptr;
  if (is_distinct(target, form)) {
    shortcut = target.make(op::distinct, {target.make_variable(0)});
  } else if (const node* next = next_of_reach(target, form)) {
    const slot_number current = target.new_slot();
    shortcut = target.make_in(current, op::reach,
                              {target.make_variable(0), target.make_variable(1),
                               substitute(target, *next, 0, *target.make_variable(current))});
  } else if (routine& fused = in.compiled(target.origin, variant::fused); fused.body != nullptr) {
    shortcut = target.make_call(op::memo_call, fused, {one_instance(target, target.make_variable(0))});
  }
  if (shortcut != nullptr) target.body = target.make(op::attempt, {shortcut, target.body});
}

}  // namespace grp::express
