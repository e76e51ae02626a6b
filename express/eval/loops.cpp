// The code of operations that go through an aggregate.

#include "express/eval/aggregates.hpp"
#include "express/eval/handlers.hpp"

namespace grp::express {
namespace {

/// An unset element satisfies no query (ISO 10303-11, 12.6.7).
[[gnu::always_inline]] inline bool satisfies(const node& n, machine& m, value* frame, value item) {
  if (item.is_unset()) return false;
  frame[n.slot] = item;
  machine::scratch_scope scope(m);
  const bool holds = test(*n.second, m, frame) == logical::yes;
  scope.release();
  return holds;
}

value query(const node& n, machine& m, value* frame) {
  const value source = evaluate(*n.first, m, frame);
  if (!source.is_aggregate()) return {};
  const bool keeps_gaps = source.is(value_kind::array) && !n.flag;
  // While every element matches, the result is the start of the source, and nothing is copied.
  value result = source.with_size(0).with_kind(source.is(value_kind::array) && n.flag ? value_kind::list
                                                                                      : source.kind());
  bool is_prefix = source.form() == storage::model && source.tag() == 0;
  if (!is_prefix)
    result = keeps_gaps ? m.new_aggregate(value_kind::array, source.size(), low_index(source))
                        : value::empty(result.kind());
  for (std::uint32_t i = 0; i < source.size() && m.spend(); ++i) {
    const value item = m.next_element(source, i);
    const bool holds = satisfies(n, m, frame, item);
    is_prefix = is_prefix && holds;
    if (is_prefix)
      result = result.with_size(i + 1);
    else if (holds || keeps_gaps)
      result = appended(m, result, holds ? item : value{});
  }
  return result;
}

value count(const node& n, machine& m, value* frame) {
  const value source = evaluate(*n.first, m, frame);
  if (!source.is_aggregate()) return {};
  std::int64_t matches = 0;
  for (std::uint32_t i = 0; i < source.size() && m.spend(); ++i)
    if (satisfies(n, m, frame, m.next_element(source, i)) && ++matches == n.key) break;
  return value::of(matches);
}

value keys_of(const node& n, machine& m, value* frame) {
  const value source = evaluate(*n.first, m, frame);
  value keys = value::empty(value_kind::bag);
  for (std::uint32_t i = 0; source.is_aggregate() && i < source.size() && m.spend(); ++i) {
    frame[n.slot] = m.element(source, i);
    const value key = evaluate(*n.second, m, frame);
    if (!n.flag)
      keys = appended(m, keys, key);
    else if (key.is_aggregate())
      keys = union_of(m, keys, key);
  }
  return keys;
}

bool holds_only_instances(machine& m, value aggregate) {
  if (!aggregate.is_aggregate() || aggregate.is(value_kind::array)) return false;
  if (aggregate.form() == storage::model && aggregate.tag() == 0) return true;  // Users, or an extent.
  for (std::uint32_t i = 0; i < aggregate.size(); ++i)
    if (!m.element(aggregate, i).is(value_kind::instance)) return false;
  return true;
}

/// With `flag`, it wants one instance; without, an aggregate of them.
value instances_only(const node& n, machine& m, value* frame) {
  const value operand = evaluate(*n.first, m, frame);
  return (n.flag ? operand.is(value_kind::instance) : holds_only_instances(m, operand))
             ? operand
             : m.raise(faults::declined);
}

value distinct(const node& n, machine& m, value* frame) {
  const value source = evaluate(*n.first, m, frame);
  // Tags tell the declared bounds, which a new set does not have.
  if (source.is_aggregate() && source.form() == storage::model && source.tag() == 0) return to_set(m, source);
  value result = value::empty(value_kind::set);
  for (std::int64_t i = 1; source.is_aggregate() && i <= high_index(source) && m.spend(); ++i) {
    const value item = element_at(m, source, i);
    if (item.is_aggregate()) return m.raise(faults::declined);
    result = with_added(m, result, item);
  }
  return result;
}

value restrict_to(const node& n, machine& m, value* frame) {
  const value source = evaluate(*n.first, m, frame);
  if (!holds_only_instances(m, source)) return m.raise(faults::declined);
  const auto belongs = [&](value item) { return item.instance().type->is(*n.of_entity); };
  if (source.size() == 1 && belongs(m.element(source, 0))) return source;
  value result = m.new_aggregate(value_kind::set, source.size());
  for (std::uint32_t i = 0; i < source.size(); ++i)
    if (const value item = m.element(source, i); belongs(item)) result = appended(m, result, item);
  std::sort(result.values(), result.values() + result.size(),
            [](value a, value b) { return a.instance().rank < b.instance().rank; });
  return result;
}

/// Finds the same instances, in the same order, as a recursion that follows every path on which no
/// instance repeats: a second way to an instance can reach nothing that the first did not.
value reach(const node& n, machine& m, value* frame) {
  const value start = evaluate(*n.first, m, frame);
  const value visited = evaluate(*n.second, m, frame);
  if (!start.is(value_kind::instance) || !holds_only_instances(m, visited)) return m.raise(faults::declined);
  struct level {
    value neighbours;
    std::uint32_t next;
  };
  std::vector<level> path;
  const auto enter = [&](value item) {
    frame[n.slot] = item;
    path.push_back({evaluate(n[2], m, frame), 0});
    if (!holds_only_instances(m, path.back().neighbours)) m.raise(faults::declined);
  };
  value result = value::empty(value_kind::set);
  for (enter(start); !path.empty() && m.spend();) {
    if (path.back().next == path.back().neighbours.size()) {
      path.pop_back();
      continue;
    }
    const value item = m.element(path.back().neighbours, path.back().next++);
    if (item == start || contains(m, result, item) == logical::yes ||
        contains(m, visited, item) == logical::yes)
      continue;
    result = appended(m, result, item);
    enter(item);
  }
  return result;
}

}  // namespace

bool link_loop(node& tree) {
  switch (tree.kind) {
    case op::query: tree.eval = query; break;
    case op::count: tree.eval = count; break;
    case op::keys_of: tree.eval = keys_of; break;
    case op::instances_only: tree.eval = instances_only; break;
    case op::distinct: tree.eval = distinct; break;
    case op::restrict_to: tree.eval = restrict_to; break;
    case op::reach: tree.eval = reach; break;
    default: return false;
  }
  return true;
}

}  // namespace grp::express
