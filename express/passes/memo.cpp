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

/// Whether it reads an instance that, by its declaration, refers to no other.
bool reads_leaf(const dictionary& schema, const node& input) {
  const entity* declared = input.static_type != nullptr ? input.static_type->base->of_entity : nullptr;
  const auto is_step = [](const node& each) {
    return each.kind == op::variable || each.kind == op::attribute || each.kind == op::group;
  };
  if (declared == nullptr || any_node(input, std::not_fn(is_step)) || may_fault(schema, input)) return false;
  bool holds_values = false;
  for (const entity* part : declared->ancestry) {
    for (const attribute* stored : part->own_stored()) {
      const type* held = stored->declared->base;
      if (held->is_aggregate()) held = held->element->base;
      if (held->kind == type_kind::entity || held->kind == type_kind::select) return false;
      holds_values |= held->kind >= type_kind::integer && held->kind <= type_kind::number;
    }
  }
  return holds_values;
}

/// `result`, which is `call` or an attribute of it, remembered if all that varies in it is a leaf or two.
node* by_content(const dictionary& schema, routine& target, node& result, const node& call) {
  std::vector<node*> operands{&result};
  for (const node* argument : call.operands) {
    if (free_slots(*argument).empty()) continue;
    if (!reads_leaf(schema, *argument) || operands.size() == 3) return &result;
    operands.push_back(clone(target, *argument));
  }
  // A hoisted value would outlast the confinement, with its fault.
  const bool hoists = any_node(call, [](const node& each) { return each.kind == op::hoisted; });
  return operands.size() == 1 || hoists ? &result : target.make(op::by_content, std::move(operands));
}

bool gives_scalar(const node& call) {
  const type_kind result = call.static_type != nullptr ? call.static_type->base->kind : type_kind::generic;
  return result >= type_kind::integer && result <= type_kind::logical;
}

}  // namespace

void remember_calls(program& in, routine& target) {
  const bool has_self = target.origin.self != nullptr;
  rewrite(target.body, [&](node& each) {
    if (each.kind == op::attribute && each[0].kind == op::call)
      return by_content(in.schema(), target, each, each[0]);
    if (each.kind == op::call && each.operands.size() > 1 && gives_scalar(each))
      return by_content(in.schema(), target, each, each);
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
