#include "express/eval/aggregates.hpp"

#include "express/eval/equality.hpp"

namespace grp::express {
namespace {

template <class Keep>
value filtered(machine& m, value source, value_kind kind, Keep keep) {
  value result = value::empty(kind);
  for (std::uint32_t i = 0; i < source.size() && m.raised == nullptr; ++i)
    if (const value item = m.element(source, i); keep(item, i)) result = appended(m, result, item);
  return result;
}

/// An initialiser takes the kind of what it meets.
value_kind joint_kind(value a, value b) { return a.is(value_kind::initialiser) ? b.kind() : a.kind(); }

value as_kind(machine& m, value aggregate, value_kind kind) {
  if (aggregate.is(kind)) return aggregate;
  return kind == value_kind::set ? to_set(m, aggregate) : aggregate.with_kind(kind);
}

/// Whether a short run of references is known to hold none twice.
bool plainly_distinct(value aggregate) {
  if (aggregate.size() <= 1) return true;
  if (aggregate.form() != storage::model || aggregate.size() > 8) return false;
  const cell* cells = aggregate.cells();
  for (std::uint32_t i = 0; i < aggregate.size(); ++i)
    if (!cells[i].is(cell_kind::reference) || std::find(cells, cells + i, cells[i]) != cells + i)
      return false;
  return true;
}

value to_array(machine& m, value source, const type& declared, value low, value high) {
  const std::int64_t first = low.is(value_kind::integer) ? low.integer() : declared.low.fixed.value_or(1);
  const std::optional<std::int64_t> last =
      high.is(value_kind::integer) ? high.integer() : declared.high.fixed;
  std::int64_t size = source.size();
  if (last && (__builtin_sub_overflow(*last, first, &size) || size >= m.steps || size++ >= INT32_MAX))
    return m.raise(faults::out_of_steps);
  if (!m.spend(size = std::max<std::int64_t>(size, 0))) return {};
  value result = m.new_aggregate(value_kind::array, size, first);
  for (std::int64_t i = 0; i < size; ++i)
    result = appended(m, result, i < source.size() ? m.element(source, i) : value{});
  return result;
}

}  // namespace

value copied(machine& m, value aggregate, std::size_t capacity) {
  const std::uint32_t size = aggregate.size();
  const value copy = m.new_aggregate(aggregate.kind(), capacity, low_index(aggregate));
  for (std::uint32_t i = 0; i < size; ++i) copy.values()[i] = m.element(aggregate, i);
  copy.header().used = size;
  return copy.with_size(size);
}

value rebased(machine& m, value array, std::int64_t low) {
  if (low_index(array) == low) return array;
  const value copy = copied(m, array, array.size());
  copy.header().low = low;
  return copy.with_tag(array.tag());
}

value to_set(machine& m, value aggregate) {
  if (plainly_distinct(aggregate)) return aggregate.with_kind(value_kind::set);
  value result = m.new_aggregate(value_kind::set, aggregate.size());
  for (std::uint32_t i = 0; i < aggregate.size(); ++i)
    if (const value item = m.element(aggregate, i); contains(m, result, item) != logical::yes)
      result = appended(m, result, item);
  return result;
}

logical contains(machine& m, value aggregate, value item) {
  if (item.is_unset() || !aggregate.is_aggregate()) return logical::unknown;
  // An aggregate may compare as UNKNOWN with another, which only a scan shows.
  if (aggregate.size() >= indexes::smallest && !item.is_aggregate() && m.raised == nullptr)
    if (const std::optional<logical> found = m.lookups.find(m, aggregate, item)) return *found;
  const std::int64_t steps = m.steps;
  logical result = logical::no;
  for (std::uint32_t i = 0; i < aggregate.size() && result != logical::yes; ++i)
    result = std::max(result, equal(m, m.element(aggregate, i), item, sameness::address));
  if (!item.is_aggregate()) m.steps = steps;  // As with the index.
  return result;
}

logical is_subset(machine& m, value part, value whole) {
  if (!part.is(value_kind::set) && !(part.is(value_kind::initialiser) && whole.is(value_kind::set))) {
    matcher elements(m, whole, sameness::address);
    for (std::uint32_t i = 0; i < part.size(); ++i)
      if (!elements.take(m.element(part, i))) return logical::no;
    return logical::yes;
  }
  logical result = logical::yes;
  for (std::uint32_t i = 0; i < part.size() && result != logical::no; ++i)
    result = std::min(result, contains(m, whole, m.element(part, i)));
  return result;
}

value with_added(machine& m, value aggregate, value item) {
  if (!aggregate.is_aggregate() || item.is_unset()) return {};
  if (aggregate.is(value_kind::set) && contains(m, aggregate, item) == logical::yes) return aggregate;
  return appended(m, aggregate, item);
}

value with_prepended(machine& m, value item, value aggregate) {
  if (!aggregate.is_aggregate() || item.is_unset()) return {};
  if (aggregate.is(value_kind::set) || aggregate.is(value_kind::bag)) return with_added(m, aggregate, item);
  return union_of(m, appended(m, m.new_aggregate(aggregate.kind(), aggregate.size() + std::size_t{1}), item),
                  aggregate);
}

value with_removed(machine& m, value aggregate, value item) {
  if (!aggregate.is_aggregate() || item.is_unset()) return {};
  // In a select, equal values of different types are different elements: the item's own goes.
  std::optional<std::uint32_t> removed;
  for (std::uint32_t i = 0; i < aggregate.size(); ++i) {
    const value each = m.element(aggregate, i);
    if (equal(m, each, item, sameness::address) != logical::yes) continue;
    if (!removed || each.tag() == item.tag()) removed = i;
    if (each.tag() == item.tag()) break;
  }
  return filtered(m, aggregate, aggregate.kind(), [&](value, std::uint32_t i) { return i != removed; });
}

value union_of(machine& m, value a, value b) {
  if (is_own_union(a, b)) return b;
  const value_kind kind = joint_kind(a, b);
  value result = as_kind(m, a, kind);
  for (std::uint32_t i = 0; i < b.size() && m.raised == nullptr; ++i)
    if (const value item = m.element(b, i);
        kind != value_kind::set || contains(m, result, item) != logical::yes)
      result = appended(m, result, item);
  return result;
}

value difference_of(machine& m, value a, value b) {
  const value_kind kind = joint_kind(a, b);
  if (b.size() == 0) return as_kind(m, a, kind);
  if (kind == value_kind::set)
    return filtered(m, as_kind(m, a, kind), kind,
                    [&](value item, std::uint32_t) { return contains(m, b, item) != logical::yes; });
  matcher elements(m, a, sameness::address);
  for (std::uint32_t i = 0; i < b.size(); ++i) elements.take(m.element(b, i));
  return filtered(m, a, kind, [&](value, std::uint32_t position) { return !elements.taken(position); });
}

value intersection_of(machine& m, value a, value b) {
  if (!a.is(value_kind::set) && !b.is(value_kind::set)) {
    if (a.size() == 0 || b.size() == 0) return value::empty(value_kind::bag);
    matcher elements(m, b, sameness::address);
    return filtered(m, a, value_kind::bag, [&](value item, std::uint32_t) { return elements.take(item); });
  }
  if (b.size() < a.size()) std::swap(a, b);
  const value common = filtered(
      m, a, a.kind(), [&](value item, std::uint32_t) { return contains(m, b, item) == logical::yes; });
  return as_kind(m, common, value_kind::set);
}

value with_element(machine& m, value aggregate, std::int64_t index, value item) {
  if (aggregate.is_unset()) aggregate = value::empty(value_kind::list);
  if (!aggregate.is_aggregate()) return {};
  // Published functions fill a list that was never sized, one element after another.
  const bool extends = !aggregate.is(value_kind::array) && index == high_index(aggregate) + 1;
  if (!extends && (index < low_index(aggregate) || index > high_index(aggregate)))
    return m.raise(faults::bad_index);
  if (aggregate.form() != storage::owned)
    aggregate = copied(m, aggregate, aggregate.size()).with_tag(aggregate.tag());
  if (extends) return appended(m, aggregate.with_form(storage::scratch), item).with_form(storage::owned);
  aggregate.values()[index - low_index(aggregate)] = item;
  aggregate.header().serial = m.new_serial();
  return aggregate.with_form(storage::owned);
}

value conform(machine& m, value source, const type& declared, value low, value high) {
  const type& base = *declared.base;
  if (source.is_aggregate() && base.is_aggregate()) {
    if (source.is(value_kind::initialiser) && source.size() > 0 &&
        (base.element->base->is_aggregate() || m.tags[base.element->tag].names_values)) {
      source = copied(m, source, source.size());
      for (value& item : std::span(source.values(), source.size())) item = conform(m, item, *base.element);
    }
    if (base.kind == type_kind::array && !source.is(value_kind::array))
      source = to_array(m, source, base, low, high);
    else if (base.kind != type_kind::aggregate)
      source = as_kind(m, source, aggregate_kind(base.kind));
    // The cells of a model's aggregate are read by its tag.
    if (source.form() == storage::model && source.size() > 0) return source;
  }
  const bool takes_name = m.tags[declared.tag].names_values && !m.tags[source.tag()].names_values;
  return takes_name && !source.is_unset() && !source.is_entity() ? source.with_tag(declared.tag) : source;
}

}  // namespace grp::express
