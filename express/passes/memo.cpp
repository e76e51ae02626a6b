#include "express/passes/passes.hpp"

namespace grp::express {

namespace {

/// A derived attribute that costs less to compute than to call is put in the place of its use.
node* inlined(program& in, routine& target, node& use) {
  const attribute* declared = use.of_attribute;
  if (declared == nullptr || declared->kind != attribute_kind::derived || declared->original->redeclared)
    return &use;
  const routine& formula = in.compiled(*declared->derivation, variant::normal);
  const bool costly = any_node(*formula.body, [&](const node& each) {
    if (each.kind == op::attribute) return in.schema().may_be_derived(each.key);
    return each.kind != op::variable && each.kind != op::size_of && each.kind != op::hi_index &&
           each.kind != op::conform;
  });
  if (costly) return &use;
  const slot_number owner = target.new_slot();
  node* result =
      target.make_in(owner, op::derived,
                     {use.operands[0], substitute(target, *formula.body, 0, *target.make_variable(owner))});
  result->key = use.key;
  return result;
}

}  // namespace

void remember_calls(program& in, routine& target) {
  const bool has_self = target.origin.self != nullptr;
  rewrite(target.body, [&](node& each) {
    if (each.kind == op::attribute) return inlined(in, target, each);
    // A rule or derived attribute is itself evaluated once for its SELF.
    if (each.kind == op::call && each.operands.size() == 1 && !(has_self && each[0].is_variable(0)))
      each.kind = op::memo_call;
    return &each;
  });
  const bool is_function =
      target.origin.body == nullptr || target.origin.body->kind == algorithm_kind::function;
  if (target.kind != variant::main || target.parameters != 1 || !is_function) return;
  // What a closure became is remembered already, or as quick as a look-up.
  if (target.body->kind == op::attempt && (*target.body)[0].kind != op::reach) return;
  target.worth_remembering = any_node(*target.body, [&](const node& each) {
    return each.kind == op::call || each.kind == op::memo_call ||
           (binds_slot(each) && each.kind != op::by_type && each.kind != op::derived) ||
           each.kind == op::repeat || (each.kind == op::attribute && in.schema().may_be_derived(each.key));
  });
}

}  // namespace grp::express
