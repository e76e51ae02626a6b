// The code of operations that give a value.

#include <cmath>

#include "express/eval/aggregates.hpp"
#include "express/eval/entity_values.hpp"
#include "express/eval/handlers.hpp"
#include "express/eval/operators.hpp"
#include "express/eval/references.hpp"

namespace grp::express {
namespace {

using handler = value (*)(const node&, machine&, value*);

[[gnu::always_inline]] inline value first(const node& n, machine& m, value* frame) {
  return evaluate(*n.first, m, frame);
}
[[gnu::always_inline]] inline value second(const node& n, machine& m, value* frame) {
  return evaluate(*n.second, m, frame);
}

/// `evaluate`, for an operand that is mostly an attribute.
[[gnu::always_inline]] inline value looked_up(const node& operand, machine& m, value* frame) {
  if (operand.kind == op::attribute) return m.attribute_of(first(operand, m, frame), operand.key);
  return evaluate(operand, m, frame);
}

value optional_operand(const node& n, std::size_t i, machine& m, value* frame, value otherwise = {}) {
  return i < n.operands.size() ? evaluate(n[i], m, frame) : otherwise;
}

value share(const node& n, machine&, value* frame) {
  value& held = frame[n.slot];
  return held = held.form() == storage::owned ? held.with_form(storage::scratch) : held;
}

value named_constant(const node& n, machine& m, value*) {
  const value* known = n.callee->constant_value.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  // The depth is the caller's, which ends a constant that is defined by itself.
  const std::int64_t steps = std::exchange(m.steps, machine::base_steps);
  const value lasting =
      m.code.keep(m, appended(m, value::empty(value_kind::list), m.call(*n.callee, value{})));
  m.steps = steps;
  if (m.raised != nullptr) return {};
  // All threads must see one value, as an entity value has an identity.
  return n.callee->constant_value.compare_exchange_strong(known, lasting.values()) ? *lasting.values()
                                                                                   : *known;
}

template <op Operation>
value binary(const node& n, machine& m, value* frame) {
  const value a = first(n, m, frame);
  const value b = second(n, m, frame);
  if constexpr (Operation == op::add || Operation == op::subtract || Operation == op::multiply) {
    if (std::int64_t sum = 0; Operation == op::add && a.is(value_kind::integer) &&
                              b.is(value_kind::integer) &&
                              !__builtin_add_overflow(a.integer(), b.integer(), &sum))
      return value::of(sum);
    if (a.is(value_kind::real) && b.is(value_kind::real)) {
      const double result = Operation == op::add        ? a.real() + b.real()
                            : Operation == op::subtract ? a.real() - b.real()
                                                        : a.real() * b.real();
      if (std::isfinite(result)) return value::of(result);
    }
  }
  if (Operation == op::divide && a.is(value_kind::real) && b.is(value_kind::real) && b.real() != 0)
    if (const double quotient = a.real() / b.real(); std::isfinite(quotient)) return value::of(quotient);
  return apply(m, Operation, a, b);
}

value negate(const node& n, machine& m, value* frame) {
  const value operand = first(n, m, frame);
  if (operand.is(value_kind::real)) return value::of(-operand.real());
  return operand.is_number() ? apply(m, op::subtract, value::count(0), operand) : value{};
}

value group(const node& n, machine& m, value* frame) {
  const value owner = first(n, m, frame);
  return owner.is_entity() && owner.entity_shape().is(*n.of_entity) ? owner : value{};
}

value derived(const node& n, machine& m, value* frame) {
  const value owner = frame[n.slot] = first(n, m, frame);
  return owner.is_entity() && owner.entity_shape().find(n.key) != shape::absent ? second(n, m, frame)
                                                                                : value{};
}

[[gnu::noinline]] value indexed(const node& n, machine& m, value* frame) {
  const value base = looked_up(*n.first, m, frame);
  const value position = second(n, m, frame);
  if (base.is_aggregate() && position.is(value_kind::integer) && n.operands.size() == 2)
    return element_at(m, base, position.integer());
  return index(m, base, position, optional_operand(n, 2, m, frame, position));
}

/// Gives the commonest case a handler that calls nothing, and so saves no registers.
value element_of_variable(const node& n, machine& m, value* frame) {
  const value base = frame[n.first->slot];
  const value position = n.second->kind == op::constant ? n.second->constant : frame[n.second->slot];
  const std::uint64_t offset = position.payload() - 1;
  if (base.is(value_kind::list) && position.is(value_kind::integer) && offset < base.size() &&
      base.form() != storage::model)
    return base.values()[offset];
  return indexed(n, m, frame);
}

bool is_leaf(const node& tree) { return tree.kind == op::variable || tree.kind == op::constant; }

value initialiser(const node& n, machine& m, value* frame) {
  value result = m.new_aggregate(value_kind::initialiser, n.operands.size());
  for (const node* operand : n.operands) {
    if (operand->kind != op::repetition) {
      result = appended(m, result, evaluate(*operand, m, frame));
      continue;
    }
    const value item = first(*operand, m, frame);
    const std::optional<std::int64_t> times = whole_number(second(*operand, m, frame));
    if (!times) return {};
    for (std::int64_t i = 0; i < *times && m.spend(); ++i) result = appended(m, result, item);
  }
  return result;
}

value call(const node& n, machine& m, value* frame) {
  machine::scratch_scope scope(m);
  const value result =
      m.call(*n.callee, n.operands.size(), [&](std::size_t i) { return evaluate(n[i], m, frame); });
  if (result.is_scalar()) scope.release();
  return result;
}

value builtin(const node& n, machine& m, value* frame) {
  std::array<value, 3> arguments{};
  for (std::size_t i = 0; i < n.operands.size(); ++i) arguments[i] = evaluate(n[i], m, frame);
  return n.builtin->call(m, arguments.data());
}

value construct_entity(const node& n, machine& m, value* frame) {
  const value result = construct(m, *n.of_shape);
  for (std::size_t i = 0; i < n.operands.size(); ++i)
    initialise(m, result, n.slots[i], evaluate(n[i], m, frame));
  return result;
}

value conformed(const node& n, machine& m, value* frame) {
  const value source = first(n, m, frame);
  if (source.is(value_kind::integer) && source.tag() == 0 && m.tags[n.static_type->tag].names_values)
    return source.with_tag(n.static_type->tag);
  if (n.operands.size() == 1) return conform(m, source, *n.static_type);
  const value low = second(n, m, frame);
  return conform(m, source, *n.static_type, low, evaluate(n[2], m, frame));
}

value changed_element(const node& n, machine& m, value* frame) {
  const value base = first(n, m, frame);
  const value item = second(n, m, frame);
  const value position = evaluate(n[2], m, frame);
  if (base.is_text()) return with_text(m, base, position, optional_operand(n, 3, m, frame, position), item);
  const std::optional<std::int64_t> whole = whole_number(position);
  const value result = whole ? with_element(m, base, *whole, item) : value{};
  return result.is_unset() ? result : result.with_form(storage::scratch);
}

value changed_attribute(const node& n, machine& m, value* frame) {
  const value owner = first(n, m, frame);
  return with_attribute(m, owner, n.key, second(n, m, frame));
}

/// The substitute is computed only where it is needed.
value nvl(const node& n, machine& m, value* frame) {
  const value given = first(n, m, frame);
  return given.is_unset() ? second(n, m, frame) : given;
}

value size_of(const node& n, machine& m, value* frame) {
  const value aggregate = looked_up(*n.first, m, frame);
  return aggregate.is_aggregate() ? value::of(std::int64_t{aggregate.size()}) : value{};
}

value hi_index(const node& n, machine& m, value* frame) {
  const value aggregate = looked_up(*n.first, m, frame);
  return aggregate.is_aggregate() ? value::of(high_index(aggregate)) : value{};
}

value targets(const node& n, machine& m, value* frame) {
  const value user = first(n, m, frame);
  value result = value::empty(value_kind::bag);
  if (!user.is(value_kind::instance) || !user.entity_shape().is(*n.of_entity)) return result;
  for_each_leaf(user.instance().cells()[user.entity_shape().slot_of(*n.of_attribute)], [&](cell leaf) {
    if (leaf.is(cell_kind::reference)) result = appended(m, result, value::of(*leaf.target()));
    if (leaf.is_name() || leaf.is(cell_kind::damaged)) m.meet_damage();
  });
  return result;
}

value attempt(const node& n, machine& m, value* frame) {
  if (m.raised != nullptr) return {};
  const value result = first(n, m, frame);
  if (m.raised == nullptr || m.raised == &faults::damage) return result;
  m.raised = nullptr;
  return second(n, m, frame);
}

value hoist_scope(const node& n, machine& m, value* frame) {
  return with_hoisted(frame[n.slot], m, [&] { return first(n, m, frame); });
}

/// A fault is kept as `?` with the fault's address.
value hoisted(const node& n, machine& m, value* frame) {
  value& kept = frame[n.slot];
  if (kept == not_yet_hoisted && m.raised == nullptr) {
    const value result = n.flag ? m.unbudgeted([&] { return first(n, m, frame); }) : first(n, m, frame);
    seal(result);
    kept =
        m.raised == nullptr ? result : value(value_kind::unset, storage::model, 0, std::size_t{0}, m.raised);
    ++m.pins;
  }
  if (!kept.is_unset()) return kept;
  return kept.payload() != 0 ? m.raise(*reinterpret_cast<const fault*>(kept.payload())) : value{};
}

template <bool row::*Mark>
value watch(const node& n, machine& m, value* frame) {
  const value seen = first(n, m, frame);
  if (seen.is(value_kind::instance) && seen.instance().*Mark) m.meet_damage();
  return seen;
}

// clang-format off
handler handler_of(op kind) {
  switch (kind) {
    case op::constant: return [](const node& n, machine&, value*) { return n.constant; };
    case op::variable: return [](const node& n, machine&, value* frame) { return frame[n.slot]; };
    case op::extent: return [](const node& n, machine& m, value*) { m.look_around();
      return value::of(m.population->extent(*n.of_entity), value_kind::set); };
    case op::attribute: return [](const node& n, machine& m, value* frame) { return m.attribute_of(first(n, m, frame), n.key); };
    case op::part: return [](const node& n, machine& m, value* frame) { return part_of(m, first(n, m, frame), *n.of_entity); };
    case op::users: return [](const node& n, machine& m, value* frame) { return users_of(m, first(n, m, frame), n.of_attribute, n.of_entity); };
    case op::memo_call: return [](const node& n, machine& m, value* frame) { return m.call_remembered(*n.callee, first(n, m, frame)); };
    case op::probe: return [](const node& n, machine& m, value* frame) { return m.lookups.probe(n, m, frame); };
    case op::by_content: return [](const node& n, machine& m, value* frame) {
      return m.by_content.evaluate(n, m, frame); };
    case op::fail: return [](const node& n, machine& m, value*) { return m.raise(*n.raises); };
    case op::share: return share;
    case op::named_constant: return named_constant;
    case op::identity: return [](const node& n, machine& m, value* frame) { return first(n, m, frame); };
    case op::negate: return negate;
    case op::add: return binary<op::add>;
    case op::subtract: return binary<op::subtract>;
    case op::multiply: return binary<op::multiply>;
    case op::divide: return binary<op::divide>;
    case op::int_divide: return binary<op::int_divide>;
    case op::modulo: return binary<op::modulo>;
    case op::power: return binary<op::power>;
    case op::combine: return binary<op::combine>;
    case op::append: return binary<op::append>;
    case op::prepend: return binary<op::prepend>;
    case op::drop: return binary<op::drop>;
    case op::group: return group;
    case op::derived: return derived;
    case op::index: return indexed;
    case op::aggregate: return initialiser;
    case op::call: return call;
    case op::builtin: case op::type_of: case op::used_in: return builtin;
    case op::construct: return construct_entity;
    case op::conform: return conformed;
    case op::with_element: return changed_element;
    case op::with_attribute: return changed_attribute;
    case op::nvl: return nvl;
    case op::size_of: return size_of;
    case op::hi_index: return hi_index;
    case op::targets: return targets;
    case op::attempt: return attempt;
    case op::hoist_scope: return hoist_scope;
    case op::hoisted: return hoisted;
    case op::watch: return watch<&row::damaged>;
    case op::watch_users: return watch<&row::mentioned>;
    default: return nullptr;  // Its parent runs it.
  }
}
// clang-format on

}  // namespace

void link(node& tree) {
  for (node* operand : tree.operands) link(*operand);
  tree.first = !tree.operands.empty() ? tree.operands[0] : nullptr;
  tree.second = tree.operands.size() > 1 ? tree.operands[1] : nullptr;
  tree.test = [](const node& n, machine& m, value* frame) { return n.eval(n, m, frame).as_logical(); };
  if (!link_condition(tree) && !link_statement(tree) && !link_loop(tree)) tree.eval = handler_of(tree.kind);
  if (tree.kind == op::index && tree.operands.size() == 2 && tree[0].kind == op::variable && is_leaf(tree[1]))
    tree.eval = element_of_variable;
}

}  // namespace grp::express
