#include "express/ir/walk.hpp"

#include "express/eval/memo.hpp"
#include "express/schema/dictionary.hpp"
#include "express/support/contains.hpp"

namespace grp::express {
namespace {

using slot_pairs = std::vector<std::pair<slot_number, slot_number>>;

bool uses_slot(const node& tree) {
  return tree.kind == op::variable || tree.kind == op::share || tree.kind == op::assign ||
         tree.kind == op::update;
}

bool equivalent_under(const node& a, const node& b, slot_pairs& bound) {
  if (a.kind != b.kind || a.operands.size() != b.operands.size() || a.key != b.key || a.probe != b.probe ||
      a.of_entity != b.of_entity || a.of_shape != b.of_shape || a.callee != b.callee ||
      a.builtin != b.builtin || a.slots != b.slots)
    return false;
  if (a.kind == op::constant) return identical(a.constant, b.constant);
  if ((a.kind == op::conform && a.static_type != b.static_type) ||
      ((a.kind == op::query || a.kind == op::keys_of) && a.flag != b.flag) ||
      (a.kind != op::attribute && a.of_attribute != b.of_attribute))
    return false;
  if (binds_slot(a)) bound.emplace_back(a.slot, b.slot);
  if (uses_slot(a) && a.slot != b.slot && !contains(bound, std::pair(a.slot, b.slot))) return false;
  for (std::size_t i = 0; i < a.operands.size(); ++i)
    if (!equivalent_under(a[i], b[i], bound)) return false;
  return true;
}

}  // namespace

bool binds_slot(const node& tree) {
  switch (tree.kind) {
    case op::query:
    case op::count:
    case op::for_each:
    case op::reach:
    case op::probe:
    case op::keys_of:
    case op::derived:
    case op::by_type: return true;
    case op::repeat: return tree.operands.size() > 3;
    default: return false;
  }
}

bool any_node(const node& tree, absl::FunctionRef<bool(const node&)> test) {
  return test(tree) ||
         std::ranges::any_of(tree.operands, [&](const node* each) { return any_node(*each, test); });
}

void rewrite(node*& tree, absl::FunctionRef<node*(node&)> change) {
  for (node*& operand : tree->operands) rewrite(operand, change);
  tree = change(*tree);
}

bool reads(const node& tree, slot_number slot) {
  return any_node(tree, [&](const node& each) { return each.is_variable(slot); });
}

bool assigns(const node& tree, slot_number slot) {
  return any_node(tree, [&](const node& each) { return each.kind == op::assign && each.slot == slot; });
}

std::vector<slot_number> slots_set_in(const node& tree) {
  std::vector<slot_number> result;
  any_node(tree, [&](const node& each) {
    if (each.kind == op::assign || binds_slot(each)) result.push_back(each.slot);
    return false;
  });
  return result;
}

std::vector<slot_number> free_slots(const node& tree) {
  std::vector<slot_number> result;
  if (tree.kind == op::variable) result.push_back(tree.slot);
  for (const node* operand : tree.operands)
    for (const slot_number slot : free_slots(*operand))
      if (!(binds_slot(tree) && slot == tree.slot) && !contains(result, slot)) result.push_back(slot);
  return result;
}

bool equivalent(const node& a, const node& b) {
  slot_pairs bound;
  return equivalent_under(a, b, bound);
}

node* clone(routine& into, const node& tree) {
  node* copy = into.make(tree.kind);
  *copy = tree;
  for (node*& operand : copy->operands) operand = clone(into, *operand);
  return copy;
}

node* substitute(routine& into, const node& tree, slot_number slot, const node& replacement) {
  node* copy = clone(into, tree);
  rewrite(copy, [&](node& each) { return each.is_variable(slot) ? clone(into, replacement) : &each; });
  return copy;
}

node* transplant(routine& into, const routine& from, const node& tree) {
  const slot_number shift = into.frame_size - from.variables;
  into.frame_size += from.frame_size - from.variables;
  node* copy = clone(into, tree);
  rewrite(copy, [&](node& each) {
    if ((binds_slot(each) || uses_slot(each)) && each.slot >= from.variables) each.slot += shift;
    return &each;
  });
  return copy;
}

bool may_fault(const dictionary& schema, const node& tree) {
  return any_node(tree, [&](const node& each) {
    switch (each.kind) {
      case op::attribute: return schema.may_be_derived(each.key);
      case op::add:
      case op::subtract:
      case op::multiply:
      case op::divide:
      case op::int_divide:
      case op::modulo:
      case op::power:
      case op::fail:
      case op::builtin: return true;
      default: return each.callee != nullptr;
    }
  });
}

std::vector<node*> conjuncts(node& condition) {
  if (condition.kind != op::both_hold) return {&condition};
  std::vector<node*> result = conjuncts(condition[0]);
  for (node* each : conjuncts(condition[1])) result.push_back(each);
  return result;
}

const node* tested_not_empty(const node& condition) {
  const bool negated = condition.kind == op::logical_not;
  const node& test = negated ? condition[0] : condition;
  if (!is_comparison(test.kind) || test[0].kind != op::size_of) return nullptr;
  const bool zero = test[1].is_constant(value::count(0));
  const bool one = test[1].is_constant(value::count(1));
  const bool matches = negated ? zero && test.kind == op::equal
                               : (zero && (test.kind == op::greater || test.kind == op::not_equal)) ||
                                     (one && test.kind == op::greater_equal);
  return matches ? &test[0][0] : nullptr;
}

}  // namespace grp::express
