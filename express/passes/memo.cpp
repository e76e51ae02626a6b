#include "express/passes/passes.hpp"

namespace grp::express {

void remember_calls(program& in, routine& target) {
  const bool has_self = target.origin.self != nullptr;
  rewrite(target.body, [&](node& each) {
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
           (binds_slot(each) && each.kind != op::by_type) || each.kind == op::repeat ||
           (each.kind == op::attribute && in.schema().may_be_derived(each.key));
  });
}

}  // namespace grp::express
