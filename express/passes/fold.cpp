#include "express/eval/handlers.hpp"
#include "express/eval/machine.hpp"
#include "express/passes/passes.hpp"
#include "express/support/contains.hpp"

namespace grp::express {
namespace {

bool is_constant(const node* tree) { return tree->kind == op::constant; }

bool is_foldable(const node& tree) {
  const bool pure = tree.kind == op::add || tree.kind == op::subtract || tree.kind == op::negate ||
                    tree.kind == op::aggregate ||
                    (tree.kind == op::conform && tree.static_type->base->kind != type_kind::array);
  return pure && std::ranges::all_of(tree.operands, is_constant);
}

/// `a(...) || b(...)` as one constructor.
node* join_constructors(const dictionary& schema, routine& target, node& combination) {
  node* joined = target.make(op::construct);
  std::vector<const entity*> parts;
  for (const node* side : combination.operands)
    parts.insert(parts.end(), side->of_shape->entities.begin(), side->of_shape->entities.end());
  joined->of_shape = &schema.shape_of(std::move(parts));
  for (const node* side : combination.operands) {
    for (std::size_t i = 0; i < side->slots.size(); ++i) {
      const member& stored = side->of_shape->members[side->slots[i]];
      const std::uint32_t slot = joined->of_shape->slot_of(*stored.effective);
      const bool repeated = contains(joined->slots, slot);
      if (repeated || joined->of_shape->members[slot].effective != stored.effective) return &combination;
      joined->slots.push_back(slot);
      joined->operands.push_back(side->operands[i]);
    }
  }
  return joined;
}

/// `||` copies its operands, so a constant there can be its own constructor.
node* constructor_of(program& in, routine& target, node& operand) {
  const bool in_constant = target.origin.self == nullptr && target.origin.body == nullptr;
  if (operand.kind != op::named_constant || in_constant) return &operand;
  const node& body = *in.compiled(operand.callee->origin, variant::normal).body;
  const bool plain = body.kind == op::construct && std::ranges::all_of(body.operands, is_constant);
  return plain ? clone(target, body) : &operand;
}

}  // namespace

void fold_constants(program& in, routine& target) {
  std::optional<machine> evaluator;
  const auto folded = [&](node& each) {
    machine& m = evaluator ? *evaluator : evaluator.emplace(in);
    m.begin();
    link(each);
    const value result = each.eval(each, m, nullptr);
    if (m.raised != nullptr) return &each;
    return target.make_constant(result.is_aggregate() && result.size() == 0
                                    ? value::empty(result.kind()).with_tag(result.tag())
                                    : in.keep(m, result));
  };
  rewrite(target.body, [&](node& each) {
    if (each.kind == op::combine)
      for (node*& side : each.operands) side = constructor_of(in, target, *side);
    if (each.kind == op::combine && each[0].kind == op::construct && each[1].kind == op::construct)
      return join_constructors(in.schema(), target, each);
    // SELF is an instance of its entity, and so of every supertype.
    const entity* owner = target.origin.self != nullptr ? target.origin.self->of_entity : nullptr;
    if (each.kind == op::group && each[0].is_variable(0) && owner != nullptr && owner->is_a(*each.of_entity))
      return &each[0];
    if (each.kind == op::conform && each.operands.size() == 1 && each[0].kind == op::conform &&
        each[0].static_type == each.static_type)
      return &each[0];
    for (std::size_t i = 0; each.kind == op::construct && i < each.operands.size(); ++i) {
      // What conforms already costs nothing to conform again.
      const type& declared = *each.of_shape->members[each.slots[i]].effective->declared;
      if (is_constant(each.operands[i]) && each[i].constant.is(value_kind::initialiser) &&
          declared.base->kind == type_kind::list)
        each.operands[i] = folded(*target.make(op::conform, {each.operands[i]}, &declared));
    }
    return is_foldable(each) ? folded(each) : &each;
  });
}

}  // namespace grp::express
