// The code of operations that give a logical, which they can do without making a value of it.

#include "express/eval/aggregates.hpp"
#include "express/eval/equality.hpp"
#include "express/eval/handlers.hpp"
#include "express/eval/operators.hpp"

namespace grp::express {
namespace {

/// The left operand of AND or OR has raised a fault, but the right one may decide without it.
logical absorb(const node& n, machine& m, value* frame, logical decisive) {
  if (!m.raised->absorbable) return logical::unknown;
  const fault* pending = std::exchange(m.raised, nullptr);
  const logical right = test(*n.second, m, frame);
  const bool decides = right == decisive || (n.kind == op::both_hold && right == logical::unknown);
  if (m.raised == nullptr ? !decides : m.raised->absorbable) m.raised = pending;
  return decisive;
}

template <op Operation>
logical connective(const node& n, machine& m, value* frame) {
  constexpr logical decisive = Operation == op::logical_or ? logical::yes : logical::no;
  if (m.raised != nullptr) return logical::unknown;
  const logical left = test(*n.first, m, frame);
  if (m.raised != nullptr) [[unlikely]]
    return absorb(n, m, frame, decisive);
  if (Operation == op::both_hold)
    return truth(left == logical::yes && test(*n.second, m, frame) == logical::yes);
  if (left == decisive) return left;
  const logical right = test(*n.second, m, frame);
  return Operation == op::logical_or ? std::max(left, right) : std::min(left, right);
}

/// XOR and intervals are UNKNOWN as soon as one side is.
template <op Operation>
logical strict(const node& n, machine& m, value* frame) {
  const logical left = test(*n.first, m, frame);
  const logical right = test(*n.second, m, frame);
  if (left == logical::unknown || right == logical::unknown) return logical::unknown;
  return Operation == op::logical_xor ? truth(left != right) : std::min(left, right);
}

logical negation(const node& n, machine& m, value* frame) { return !test(*n.first, m, frame); }

logical exists(const node& n, machine& m, value* frame) {
  return truth(!evaluate(*n.first, m, frame).is_unset());
}

template <op Operation, class Test>
logical comparison(const node& n, machine& m, value* frame) {
  const value a = evaluate(*n.first, m, frame);
  const value b = evaluate(*n.second, m, frame);
  if (a.kind() == b.kind()) {
    if (a.is(value_kind::integer)) return truth(Test()(a.integer(), b.integer()));
    if (a.is(value_kind::real)) return truth(Test()(a.real(), b.real()));
    if ((Operation == op::equal || Operation == op::not_equal) && a.is(value_kind::string))
      return truth(Test()(a.text(), b.text()));
    if ((Operation == op::same || Operation == op::not_same) && a.is(value_kind::instance))
      return truth(Test()(a.payload(), b.payload()));
  }
  return compare(m, Operation, a, b);
}

template <op Operation>
logical membership(const node& n, machine& m, value* frame) {
  const value a = evaluate(*n.first, m, frame);
  const value b = evaluate(*n.second, m, frame);
  return Operation == op::in ? contains(m, b, a) : like(m, a, b);
}

// A remembered result is 0 until known, then a logical or a small count above these.
constexpr std::uint8_t first_logical = 1;
constexpr std::uint8_t first_count = 4;

[[gnu::noinline]] value test_type(const node& n, machine& m, value* frame, value subject) {
  frame[n.slot] = subject;
  if (!subject.is_entity() || m.raised != nullptr) return evaluate(*n.second, m, frame);
  const value result = m.unbudgeted([&] { return evaluate(*n.second, m, frame); });
  std::atomic<std::uint8_t>& known = subject.entity_shape().test_results[n.key];
  if (m.raised != nullptr || result.tag() != 0) return result;
  if (result.is(value_kind::logical))
    known.store(first_logical + result.payload(), std::memory_order_relaxed);
  if (result.is(value_kind::integer) && result.payload() < 250)
    known.store(first_count + result.payload(), std::memory_order_relaxed);
  return result;
}

[[gnu::always_inline]] inline value by_type(const node& n, machine& m, value* frame) {
  const value subject = evaluate(*n.first, m, frame);
  const std::uint8_t known =
      subject.is_entity() ? subject.entity_shape().test_results[n.key].load(std::memory_order_relaxed) : 0;
  if (known == 0) return test_type(n, m, frame, subject);
  return known < first_count ? value::of(static_cast<logical>(known - first_logical))
                             : value::of(std::int64_t{known - first_count});
}

template <logical (*Test)(const node&, machine&, value*)>
bool use(node& tree) {
  tree.test = Test;
  tree.eval = [](const node& n, machine& m, value* frame) { return value::of(Test(n, m, frame)); };
  return true;
}

}  // namespace

bool link_condition(node& tree) {
  switch (tree.kind) {
    case op::logical_and: return use<connective<op::logical_and>>(tree);
    case op::logical_or: return use<connective<op::logical_or>>(tree);
    case op::both_hold: return use<connective<op::both_hold>>(tree);
    case op::logical_xor: return use<strict<op::logical_xor>>(tree);
    case op::interval: return use<strict<op::interval>>(tree);
    case op::logical_not: return use<negation>(tree);
    case op::exists: return use<exists>(tree);
    case op::equal: return use<comparison<op::equal, std::equal_to<>>>(tree);
    case op::not_equal: return use<comparison<op::not_equal, std::not_equal_to<>>>(tree);
    case op::same: return use<comparison<op::same, std::equal_to<>>>(tree);
    case op::not_same: return use<comparison<op::not_same, std::not_equal_to<>>>(tree);
    case op::less: return use<comparison<op::less, std::less<>>>(tree);
    case op::less_equal: return use<comparison<op::less_equal, std::less_equal<>>>(tree);
    case op::greater: return use<comparison<op::greater, std::greater<>>>(tree);
    case op::greater_equal: return use<comparison<op::greater_equal, std::greater_equal<>>>(tree);
    case op::in: return use<membership<op::in>>(tree);
    case op::like: return use<membership<op::like>>(tree);
    case op::by_type:
      tree.eval = [](const node& n, machine& m, value* frame) { return by_type(n, m, frame); };
      tree.test = [](const node& n, machine& m, value* frame) { return by_type(n, m, frame).as_logical(); };
      return true;
    default: return false;
  }
}

}  // namespace grp::express
