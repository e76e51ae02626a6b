// The code of statements (ISO 10303-11, clause 13).

#include "express/eval/aggregates.hpp"
#include "express/eval/equality.hpp"
#include "express/eval/handlers.hpp"
#include "express/eval/operators.hpp"

namespace grp::express {
namespace {

flow run(const node& statement, machine& m, value* frame) { return statement.run(statement, m, frame); }

flow block(const node& n, machine& m, value* frame) {
  for (const node* statement : n.operands)
    if (const flow next = run(*statement, m, frame); next != flow::next) return next;
  return flow::next;
}

flow assign(const node& n, machine& m, value* frame) {
  frame[n.slot] = evaluate(*n.first, m, frame);
  return flow::next;
}

/// `$slot := $slot + x`. In a chain of remembered unions, the sum is mostly x itself.
flow accumulate(const node& n, machine& m, value* frame) {
  const value added = evaluate(*n.first->second, m, frame);
  value& sum = frame[n.slot];
  sum = is_own_union(sum, added) ? added : apply(m, op::add, sum, added);
  return flow::next;
}

bool accumulates(const node& assignment) {
  return assignment[0].kind == op::add && assignment[0][0].is_variable(assignment.slot) &&
         assignment[0][1].kind == op::memo_call;
}

flow update(const node& n, machine& m, value* frame) {
  const value item = evaluate(*n.first, m, frame);
  const value position = evaluate(*n.second, m, frame);
  const std::optional<std::int64_t> whole = whole_number(position);
  value& held = frame[n.slot];
  held = held.is_text() ? with_text(m, held, position, position, item)
         : whole        ? with_element(m, held, *whole, item)
                        : value{};
  return flow::next;
}

flow branch(const node& n, machine& m, value* frame) {
  return run(test(*n.first, m, frame) == logical::yes ? *n.second : n[2], m, frame);
}

flow branch_without_else(const node& n, machine& m, value* frame) {
  return test(*n.first, m, frame) == logical::yes ? run(*n.second, m, frame) : flow::next;
}

flow choose(const node& n, machine& m, value* frame) {
  const value selector = evaluate(*n.first, m, frame);
  for (const node* choice : std::span(n.operands).subspan(2))
    for (const node* label : std::span(choice->operands).subspan(1))
      if (equal(m, selector, evaluate(*label, m, frame), sameness::content) == logical::yes)
        return run(*choice->first, m, frame);
  return run(*n.second, m, frame);
}

flow give(const node& n, machine& m, value* frame) {
  m.returned = evaluate(*n.first, m, frame);
  return flow::returned;
}

/// One turn of a REPEAT. Gives `next` to go on.
[[gnu::always_inline]] inline flow turn(const node& n, machine& m, value* frame) {
  const auto holds = [&](const node& condition) {
    return (condition.kind == op::constant ? condition.constant.as_logical() : test(condition, m, frame)) ==
           logical::yes;
  };
  if (!holds(*n.second)) return flow::escape;
  const flow result = run(*n.first, m, frame);
  if (result == flow::escape || result == flow::returned) return result;
  return holds(n[2]) ? flow::escape : flow::next;
}

flow after_loop(flow last) { return last == flow::returned ? last : flow::next; }

flow open_repeat(const node& n, machine& m, value* frame) {
  flow last = flow::next;
  while (last == flow::next && m.spend(machine::open_loop_cost)) last = turn(n, m, frame);
  return after_loop(last);
}

template <class Number>
flow count_through(const node& n, machine& m, value* frame, Number from, Number to, Number by) {
  flow last = flow::next;
  for (Number i = from; last == flow::next && (by > 0 ? i <= to : i >= to) && m.spend(); i += by) {
    frame[n.slot] = value::of(i);
    last = turn(n, m, frame);
    if constexpr (std::is_integral_v<Number>)
      if (Number next = 0; __builtin_add_overflow(i, by, &next)) break;
  }
  return after_loop(last);
}

/// Takes only the turns whose element the loop's probe lets through.
flow count_matches(const node& n, machine& m, value* frame, std::int64_t from, std::int64_t to) {
  const value source = evaluate(n[6][0], m, frame);
  const auto found = from >= 1 && to <= source.size() && from < to
                         ? m.lookups.select(n[6], m, frame, source, to - 1)
                         : std::nullopt;
  if (!found) return count_through(n, m, frame, from, to, std::int64_t{1});
  flow last = flow::next;
  for (auto position = std::lower_bound(found->positions.begin(), found->positions.end(), from - 1);
       position != found->positions.end() && *position < to && last == flow::next && m.spend(); ++position) {
    frame[n.slot] = value::of(std::int64_t{*position} + 1);
    last = turn(n, m, frame);
  }
  return after_loop(last);
}

flow counted_repeat(const node& n, machine& m, value* frame) {
  const value from = evaluate(n[3], m, frame);
  const value to = evaluate(n[4], m, frame);
  const value by = evaluate(n[5], m, frame);
  if (!from.is_number() || !to.is_number() || !by.is_number() || by.number() == 0) return flow::next;
  if (from.is(value_kind::integer) && to.is(value_kind::integer) && by.is(value_kind::integer))
    return n.operands.size() > 6 ? count_matches(n, m, frame, from.integer(), to.integer())
                                 : count_through(n, m, frame, from.integer(), to.integer(), by.integer());
  return count_through(n, m, frame, from.number(), to.number(), by.number());
}

flow for_each(const node& n, machine& m, value* frame) {
  const value source = evaluate(*n.first, m, frame);
  if (!source.is_aggregate()) return flow::next;
  const std::int64_t last = high_index(source);
  for (std::int64_t i = 1; i <= last && m.spend(); ++i) {
    frame[n.slot] = source.is(value_kind::array) ? element_at(m, source, i) : m.next_element(source, i - 1);
    if (const flow result = run(*n.second, m, frame); result == flow::escape || result == flow::returned)
      return after_loop(result);
  }
  return flow::next;
}

flow hoist_around(const node& n, machine& m, value* frame) {
  return with_hoisted(frame[n.slot], m, [&] { return run(*n.first, m, frame); });
}

}  // namespace

bool link_statement(node& tree) {
  const bool nests = tree.kind == op::branch || tree.kind == op::for_each || tree.kind == op::repeat;
  for (const node** inner : {&tree.first, &tree.second})
    if (nests && (*inner)->kind == op::block && (*inner)->operands.size() == 1) *inner = (*inner)->first;
  switch (tree.kind) {
    case op::block:
      tree.run = block;
      // As the body of a routine. One that ends without RETURN gives `?`.
      tree.eval = [](const node& n, machine& m, value* frame) {
        return block(n, m, frame) == flow::returned ? m.returned : value{};
      };
      break;
    case op::assign: tree.run = accumulates(tree) ? accumulate : assign; break;
    case op::update: tree.run = update; break;
    case op::branch:
      tree.run = tree[2].kind == op::block && tree[2].operands.empty() ? branch_without_else : branch;
      break;
    case op::choose: tree.run = choose; break;
    case op::give: tree.run = give; break;
    case op::repeat: tree.run = tree.operands.size() > 3 ? counted_repeat : open_repeat; break;
    case op::for_each: tree.run = for_each; break;
    case op::hoist_around: tree.run = hoist_around; break;
    case op::escape: tree.run = [](const node&, machine&, value*) { return flow::escape; }; break;
    case op::skip: tree.run = [](const node&, machine&, value*) { return flow::skip; }; break;
    default: return false;
  }
  return true;
}

}  // namespace grp::express
