#include "express/check/settled.hpp"

#include "express/ir/walk.hpp"

namespace grp::express {

bool same_for_shape(const node& tree, slot_number subject, machine& m, value* frame) {
  const auto same = [&](const node* part) { return same_for_shape(*part, subject, m, frame); };
  const auto sample = [&](const node& part) {
    m.begin();
    const value result = evaluate(part, m, frame);
    return m.raised == nullptr ? result : value{};
  };
  if (!reads(tree, subject)) return true;
  switch (tree.kind) {
    case op::by_type: return tree[0].is_variable(subject) || same(tree.first);
    case op::users:
      return tree[0].is_variable(subject) && tree.of_attribute != nullptr &&
             !m.population->population_of(frame[subject].entity_shape()).is_used_through(*tree.of_attribute);
    case op::query:
    case op::count: {
      const value source = same(tree.first) ? sample(tree[0]) : value{};
      return source.is_aggregate() && source.size() == 0;
    }
    case op::logical_and:
    case op::logical_or:
    case op::both_hold: {
      if (!same(tree.first)) return false;
      const value left = sample(tree[0]);
      const bool decides = left.is(value_kind::logical) &&
                           left.as_logical() == (tree.kind == op::logical_or ? logical::yes : logical::no);
      return decides || same(tree.second);
    }
    case op::logical_not:
    case op::logical_xor:
    case op::add:
    case op::size_of:
    case op::conform:
    case op::memo_call:
    case op::hoist_scope: break;
    default:
      if (!is_comparison(tree.kind)) return false;
  }
  return std::ranges::all_of(tree.operands, same);
}

}  // namespace grp::express
