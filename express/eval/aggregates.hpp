#pragma once

// The operations on aggregates (ISO 10303-11, 12.6). A computed set keeps the order in which its
// elements were added, so that a rule that indexes a set gives the same result in every mode.

#include "express/eval/machine.hpp"

namespace grp::express {

inline std::int64_t low_index(value aggregate) {
  return aggregate.is(value_kind::array) && aggregate.form() != storage::model ? aggregate.header().low : 1;
}

inline std::int64_t high_index(value aggregate) { return low_index(aggregate) + aggregate.size() - 1; }

/// `?` if the index is out of range.
[[gnu::always_inline]] inline value element_at(machine& m, value aggregate, std::int64_t index) {
  const std::uint64_t position =
      static_cast<std::uint64_t>(index) - static_cast<std::uint64_t>(low_index(aggregate));
  return position < aggregate.size() ? m.element(aggregate, position) : value{};
}

/// A copy in scratch memory, with room for `capacity` elements.
value copied(machine& m, value aggregate, std::size_t capacity);

/// With one more element at its end, whatever its kind. Takes constant time on average.
inline value appended(machine& m, value aggregate, value item) {
  const std::uint32_t size = aggregate.size();
  if (aggregate.form() != storage::scratch || aggregate.header().used != size ||
      size >= aggregate.header().capacity)
    aggregate = copied(m, aggregate, std::size_t{size} * 2 + 2);
  aggregate.values()[aggregate.header().used++] = item;
  return aggregate.with_size(size + 1);
}

/// Keeps an aggregate that several evaluations share from growing in place, so that none finds room which
/// another has used up.
inline void seal(value shared) {
  if (shared.is_aggregate() && shared.form() == storage::scratch) shared.header().capacity = 0;
}

/// The same elements, counted from `low`.
value rebased(machine& m, value array, std::int64_t low);

/// The first of each group of equal elements, as a SET.
value to_set(machine& m, value aggregate);

logical contains(machine& m, value aggregate, value item);
logical is_subset(machine& m, value part, value whole);

value with_added(machine& m, value aggregate, value item);
value with_prepended(machine& m, value item, value aggregate);
value with_removed(machine& m, value aggregate, value item);
/// Whether `a + b` is `b`. Sharing a set, not copying it, is what makes chains of remembered unions linear.
inline bool is_own_union(value a, value b) {
  return b.is(value_kind::set) && (b.form() != storage::model || b.tag() == 0) &&
         (a == b || (a.size() == 0 && (a.is(value_kind::set) || a.is(value_kind::initialiser))));
}

value union_of(machine& m, value a, value b);
value difference_of(machine& m, value a, value b);
value intersection_of(machine& m, value a, value b);

/// Assigns to an element. The result is `owned`; if `aggregate` is too, it changes in place.
value with_element(machine& m, value aggregate, std::int64_t index, value item);

/// Gives a value the kind of aggregate, and the defined type, that it is declared to have.
/// An array takes its bounds from `low` and `high` where those are integers.
value conform(machine& m, value source, const type& declared, value low = {}, value high = {});

}  // namespace grp::express
