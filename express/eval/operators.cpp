#include "express/eval/operators.hpp"

#include <cmath>

#include "express/eval/aggregates.hpp"
#include "express/eval/entity_values.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

/// The remainder has the sign of the divisor (12.1).
value divide_whole(machine& m, op operation, value a, value b) {
  const auto truncated = [](value v) {
    return whole_number(v.is(value_kind::real) ? value::of(std::trunc(v.real())) : v);
  };
  const std::optional<std::int64_t> x = truncated(a);
  const std::optional<std::int64_t> y = truncated(b);
  if (y == 0) return m.raise(faults::division_by_zero);
  if (!x || !y || (x == INT64_MIN && y == -1)) return m.raise(faults::out_of_domain);
  const bool rounds_down = *x % *y != 0 && (*x < 0) != (*y < 0);
  return value::of(operation == op::int_divide ? *x / *y - rounds_down : *x % *y + (rounds_down ? *y : 0));
}

value power(machine& m, value a, value b) {
  if (a.is(value_kind::integer) && b.is(value_kind::integer) && b.integer() >= 0 && b.integer() < 64) {
    std::int64_t result = 1;
    bool overflow = false;
    for (std::int64_t i = 0; i < b.integer(); ++i)
      overflow |= __builtin_mul_overflow(result, a.integer(), &result);
    if (!overflow) return value::of(result);
  }
  return finite(m, std::pow(a.number(), b.number()));
}

/// An integer result that does not fit 64 bits becomes a real; it never wraps.
value arithmetic(machine& m, op operation, value a, value b) {
  const bool integers = a.is(value_kind::integer) && b.is(value_kind::integer);
  std::int64_t whole = 0;
  switch (operation) {
    case op::add:
      if (integers && !__builtin_add_overflow(a.integer(), b.integer(), &whole)) return value::of(whole);
      return finite(m, a.number() + b.number());
    case op::subtract:
      if (integers && !__builtin_sub_overflow(a.integer(), b.integer(), &whole)) return value::of(whole);
      return finite(m, a.number() - b.number());
    case op::multiply:
      if (integers && !__builtin_mul_overflow(a.integer(), b.integer(), &whole)) return value::of(whole);
      return finite(m, a.number() * b.number());
    case op::divide:
      return b.number() == 0 ? m.raise(faults::division_by_zero) : finite(m, a.number() / b.number());
    case op::power: return power(m, a, b);
    case op::int_divide:
    case op::modulo: return divide_whole(m, operation, a, b);
    default: return {};
  }
}

value concatenate(machine& m, std::initializer_list<std::string_view> parts, value_kind kind) {
  std::size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  if (size > INT32_MAX) return m.raise(faults::out_of_memory);
  if (!m.spend(0)) return {};
  char* const first = static_cast<char*>(m.allocate(size));
  char* next = first;
  for (const std::string_view part : parts) next = std::copy(part.begin(), part.end(), next);
  return value::of({first, size}, storage::scratch, kind);
}

/// The bytes of characters `first` to `last`, counted from 1.
std::optional<std::string_view> characters(value base, value first, value last) {
  const std::optional<std::int64_t> from = whole_number(first);
  const std::optional<std::int64_t> to = whole_number(last);
  if (!from || !to || *from < 1 || *to < *from) return std::nullopt;
  const std::string_view text = base.text();
  std::size_t begin = 0;
  std::int64_t count = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    if (i < text.size() && !starts_character(text[i])) continue;
    if (count == *to) return text.substr(begin, i - begin);
    if (++count == *from) begin = i;
  }
  return std::nullopt;
}

}  // namespace

value finite(machine& m, double result) {
  return std::isfinite(result) ? value::of(result) : m.raise(faults::out_of_domain);
}

std::optional<std::int64_t> whole_number(value v) {
  if (v.is(value_kind::integer)) return v.integer();
  if (!v.is(value_kind::real) || v.real() != std::trunc(v.real()) || std::abs(v.real()) > 9e18)
    return std::nullopt;
  return static_cast<std::int64_t>(v.real());
}

value apply(machine& m, op operation, value a, value b) {
  if (a.is_number() && b.is_number()) return arithmetic(m, operation, a, b);
  const bool both = a.is_aggregate() && b.is_aggregate();
  switch (operation) {
    case op::add:
      if (a.is_text() && a.kind() == b.kind()) return concatenate(m, {a.text(), b.text()}, a.kind());
      if (both) return union_of(m, a, b);
      return a.is_aggregate() ? with_added(m, a, b) : with_prepended(m, a, b);
    case op::subtract: return both ? difference_of(m, a, b) : with_removed(m, a, b);
    case op::multiply: return both ? intersection_of(m, a, b) : value{};
    case op::append: return with_added(m, a, b);
    case op::prepend: return with_prepended(m, a, b);
    case op::drop: return with_removed(m, a, b);
    case op::combine: return combine(m, a, b);
    default: return {};
  }
}

value index(machine& m, value base, value first, value last) {
  if (base.is_text()) {
    const std::optional<std::string_view> range = characters(base, first, last);
    return range ? value::of(*range, base.form(), base.kind()) : value{};
  }
  const std::optional<std::int64_t> position = whole_number(first);
  return base.is_aggregate() && position && position == whole_number(last) ? element_at(m, base, *position)
                                                                           : value{};
}

value with_text(machine& m, value base, value first, value last, value replacement) {
  const std::optional<std::string_view> range = characters(base, first, last);
  if (!range) return m.raise(faults::bad_index);
  if (replacement.kind() != base.kind()) return {};
  const std::string_view text = base.text();
  return concatenate(m, {{text.begin(), range->begin()}, replacement.text(), {range->end(), text.end()}},
                     base.kind());
}

}  // namespace grp::express
