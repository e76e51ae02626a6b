#include "express/eval/builtins.hpp"

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>
#include <numbers>

#include "express/eval/aggregates.hpp"
#include "express/eval/equality.hpp"
#include "express/eval/operators.hpp"
#include "express/eval/references.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

using arguments = const value*;

template <double (*Function)(double)>
value mathematical(machine& m, arguments a) {
  return a[0].is_number() ? finite(m, Function(a[0].number())) : value{};
}

value absolute(machine& m, arguments a) {
  if (!a[0].is_number()) return {};
  return a[0].number() < 0 ? apply(m, op::subtract, value::count(0), a[0]) : a[0].with_tag(0);
}

value arc_tangent(machine& m, arguments a) {
  if (!a[0].is_number() || !a[1].is_number()) return {};
  if (a[1].number() != 0) return finite(m, std::atan(a[0].number() / a[1].number()));
  if (a[0].number() == 0) return m.raise(faults::out_of_domain);
  return value::of(std::copysign(std::numbers::pi / 2, a[0].number()));
}

template <bool High>
value declared_bound(machine& m, arguments a) {
  if (a[0].is(value_kind::array)) return value::of(High ? high_index(a[0]) : low_index(a[0]));
  if (!a[0].is_aggregate()) return {};
  const type& declared = *m.tags[a[0].tag()].declared->base;
  const bound& limit = High ? declared.high : declared.low;
  if (limit.fixed) return value::of(*limit.fixed);
  if (limit.computed == nullptr) return High ? value{} : value::count(0);
  if (limit.computed->self != nullptr || limit.computed->body != nullptr)
    return m.raise(faults::computed_bound);
  return m.call(m.code.find(*limit.computed), value{});
}

value format(machine& m, arguments a) {
  if (!a[0].is_number() || !a[1].is(value_kind::string)) return {};
  const std::optional<std::string> text = format_number(a[0], a[1].text());
  return text ? m.new_text(*text) : value{};
}

value number_in_text(machine&, arguments a) {
  if (!a[0].is(value_kind::string)) return {};
  std::string_view text = a[0].text();
  const std::size_t sign = text.starts_with('+') || text.starts_with('-');
  if (text.size() == sign || !is_digit(text[sign])) return {};
  if (text[0] == '+') text.remove_prefix(1);
  std::int64_t whole = 0;
  if (const auto read = std::from_chars(text.begin(), text.end(), whole);
      read.ptr == text.end() && read.ec == std::errc())
    return value::of(whole);
  double real = 0;
  const bool all_read = fast_float::from_chars(text.begin(), text.end(), real).ptr == text.end();
  return all_read && std::isfinite(real) ? value::of(real) : value{};
}

value value_in(machine& m, arguments a) {
  if (!a[0].is_aggregate() || a[1].is_unset()) return value::of(logical::unknown);
  logical result = logical::no;
  for (std::uint32_t i = 0; i < a[0].size() && result != logical::yes && m.spend(); ++i)
    result = std::max(result, equal(m, m.element(a[0], i), a[1], sameness::content));
  return value::of(result);
}

value value_unique(machine& m, arguments a) {
  if (!a[0].is_aggregate()) return value::of(logical::unknown);
  matcher elements(m, a[0], sameness::content);
  logical result = logical::yes;
  // Each element takes itself; if it can then take another, they are equal.
  for (std::uint32_t i = 0; i < a[0].size(); ++i) {
    const value item = m.element(a[0], i);
    if (item.is_unset()) result = logical::unknown;
    if (elements.take(item) && elements.take(item)) return value::of(logical::no);
  }
  return value::of(result);
}

value insert(machine& m, arguments a) {
  const std::optional<std::int64_t> after = whole_number(a[2]);
  if (!a[0].is_aggregate() || !after) return {};
  if (*after < 0 || *after > a[0].size()) return m.raise(faults::bad_index);
  if (*after == a[0].size()) return appended(m, a[0], a[1]);
  const value result = appended(m, copied(m, a[0], a[0].size() + std::size_t{1}), a[1]);
  std::rotate(result.values() + *after, result.values() + a[0].size(), result.values() + result.size());
  return result;
}

value remove(machine& m, arguments a) {
  const std::optional<std::int64_t> position = whole_number(a[1]);
  if (!a[0].is_aggregate() || !position) return {};
  if (*position < 1 || *position > a[0].size()) return m.raise(faults::bad_index);
  if (*position == a[0].size()) return a[0].with_size(a[0].size() - 1);
  const value result = copied(m, a[0], a[0].size());
  std::copy(result.values() + *position, result.values() + result.size(), result.values() + *position - 1);
  return result.with_size(--result.header().used);
}

// Those without code have an operation of their own in the IR.
constexpr builtin_function functions[] = {
    {"ABS", 1, absolute},
    {"ACOS", 1, mathematical<std::acos>},
    {"ASIN", 1, mathematical<std::asin>},
    {"ATAN", 2, arc_tangent},
    {"BLENGTH", 1,
     [](machine&, arguments a) { return a[0].is(value_kind::binary) ? value::count(a[0].size()) : value{}; }},
    {"COS", 1, mathematical<std::cos>},
    {"EXISTS", 1, nullptr},
    {"EXP", 1, mathematical<std::exp>},
    {"FORMAT", 2, format},
    {"HIBOUND", 1, declared_bound<true>},
    {"HIINDEX", 1, nullptr},
    {"LENGTH", 1,
     [](machine&, arguments a) {
       return a[0].is(value_kind::string) ? value::count(count_characters(a[0].text())) : value{};
     }},
    {"LOBOUND", 1, declared_bound<false>},
    {"LOG", 1, mathematical<std::log>},
    {"LOG10", 1, mathematical<std::log10>},
    {"LOG2", 1, mathematical<std::log2>},
    {"LOINDEX", 1,
     [](machine&, arguments a) { return a[0].is_aggregate() ? value::of(low_index(a[0])) : value{}; }},
    {"NVL", 2, nullptr},
    {"ODD", 1,
     [](machine&, arguments a) {
       const std::optional<std::int64_t> whole = whole_number(a[0]);
       return value::of(whole ? truth(*whole % 2 != 0) : logical::unknown);
     }},
    {"ROLESOF", 1, [](machine& m, arguments a) { return roles_of(m, a[0]); }},
    {"SIN", 1, mathematical<std::sin>},
    {"SIZEOF", 1, nullptr},
    {"SQRT", 1, mathematical<std::sqrt>},
    {"TAN", 1, mathematical<std::tan>},
    {"TYPEOF", 1, [](machine& m, arguments a) { return type_of(m, a[0]); }},
    {"USEDIN", 2, [](machine& m, arguments a) { return used_in(m, a[0], a[1]); }},
    {"VALUE", 1, number_in_text},
    {"VALUE_IN", 2, value_in},
    {"VALUE_UNIQUE", 1, value_unique},
};

constexpr builtin_function insert_procedure{"INSERT", 3, insert};
constexpr builtin_function remove_procedure{"REMOVE", 2, remove};

}  // namespace

const builtin_function* find_builtin(std::string_view upper_name) {
  for (const builtin_function& function : functions)
    if (function.name == upper_name) return &function;
  return nullptr;
}

const builtin_function* find_builtin_procedure(symbol name) {
  return name == symbol::kw_INSERT   ? &insert_procedure
         : name == symbol::kw_REMOVE ? &remove_procedure
                                     : nullptr;
}

}  // namespace grp::express
