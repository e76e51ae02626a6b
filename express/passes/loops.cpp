#include "express/passes/passes.hpp"

namespace grp::express {
namespace {

/// `REPEAT i := 1 TO HIINDEX(a)`, where `i` serves only to say `a[i]`.
node* as_for_each(routine& target, node& loop) {
  const value one = value::count(1);
  if (loop.operands.size() < 6 || !loop[1].is_constant(value::of(logical::yes)) ||
      !loop[2].is_constant(value::of(logical::no)) || !loop[3].is_constant(one) ||
      !loop[5].is_constant(one) || (loop[4].kind != op::hi_index && loop[4].kind != op::size_of))
    return &loop;
  node& source = loop[4][0];
  // Only in an array can SIZEOF differ from HIINDEX, and a variable has its declared kind.
  const type_kind declared =
      source.static_type != nullptr ? source.static_type->base->kind : type_kind::generic;
  const bool never_array =
      source.kind == op::extent || (source.kind == op::variable && source.flag &&
                                    declared >= type_kind::list && declared <= type_kind::set);
  // Anything else could give new entity values each time that it is read.
  const bool stable = source.kind == op::variable || source.kind == op::extent;
  if (!stable || (loop[4].kind == op::size_of && !never_array) || assigns(loop[0], loop.slot) ||
      (source.kind == op::variable && assigns(loop[0], source.slot)))
    return &loop;
  const slot_number element = target.new_slot();
  node* body = clone(target, loop[0]);
  rewrite(body, [&](node& each) {
    const bool current = each.kind == op::index && each.operands.size() == 2 &&
                         each[1].is_variable(loop.slot) && equivalent(each[0], source);
    return current ? target.make_variable(element) : &each;
  });
  return reads(*body, loop.slot) ? &loop : target.make_in(element, op::for_each, {&source, body});
}

/// `IF SIZEOF(a) > 0` around a loop through `a` adds nothing.
node* without_guard(node& branch) {
  const node* guarded = tested_not_empty(branch[0]);
  const bool only_loop =
      branch[1].operands.size() == 1 && branch[1][0].kind == op::for_each && branch[2].operands.empty();
  return guarded != nullptr && only_loop && equivalent(*guarded, branch[1][0][0]) ? &branch[1][0] : &branch;
}

/// A loop that can only set one variable to a constant is done once it has.
void stop_when_set(const dictionary& schema, routine& target, node& loop) {
  if (loop.operands.size() < 6 || loop[1].kind != op::constant || loop[2].kind != op::constant) return;
  node* steps = &loop[0];
  for (; steps->operands.size() == 1 && (*steps)[0].kind == op::branch; steps = &(*steps)[0][1])
    if (!(*steps)[0][2].operands.empty() || may_fault(schema, (*steps)[0][0])) return;
  if (steps->kind == op::block && steps->operands.size() == 1 && (*steps)[0].kind == op::assign &&
      (*steps)[0][0].kind == op::constant)
    steps->operands.push_back(target.make(op::escape));
}

}  // namespace

void simplify_loops(program& in, routine& target) {
  rewrite(target.body, [&](node& each) {
    if (each.kind == op::repeat) stop_when_set(in.schema(), target, each);
    if (each.kind == op::repeat) return as_for_each(target, each);
    return each.kind == op::branch ? without_guard(each) : &each;
  });
}

}  // namespace grp::express
