#include "express/check/screen.hpp"

#include <cmath>

#include "express/support/contains.hpp"

namespace grp::express {
namespace {

/// Longer aggregates are searched for duplicates by hashing.
constexpr std::size_t longest_compared = 32;
/// Beyond this, a double does not hold every integer.
constexpr double largest_exact = 9e15;

}  // namespace

screen::screen(const type& declared, type_screens& others)
    : tag_(declared.base->kind == type_kind::entity ? declared.base->tag : declared.tag),
      declared_(declared),
      others_(others) {
  if (!others.code.passes().has(pass::fold)) return;
  const form plain = form_of(*declared.base);
  for (const type* level = &declared; level->kind == type_kind::defined; level = level->element)
    for (const code* rule : level->rules)
      if ((plain != form::real && plain != form::integer) ||
          !narrow(*others.code.compiled(*rule, variant::normal).body))
        return;
  form_ = plain;
}

screen::form screen::form_of(const type& base) {
  if (base.fault != nullptr || base.low.computed != nullptr || base.high.computed != nullptr)
    return form::none;
  switch (base.kind) {
    case type_kind::entity: return form::named;
    case type_kind::select: return base.has_select_rules ? form::none : form::named;
    case type_kind::number:
    case type_kind::real: return form::real;
    case type_kind::integer: return form::integer;
    case type_kind::boolean:
    case type_kind::logical: return form::logical;
    case type_kind::enumeration: return form::enumeration;
    case type_kind::string:
    case type_kind::list:
    case type_kind::bag:
    case type_kind::set:
      // A string has no more characters than bytes.
      if (base.low.fixed) low_ = static_cast<double>(*base.low.fixed);
      if (base.high.fixed) high_ = static_cast<double>(*base.high.fixed);
      return base.is_aggregate() ? form::aggregate : base.fixed_width ? form::none : form::string;
    default: return form::none;
  }
}

/// Takes in a rule that only bounds SELF by constants. Returns false for any other.
bool screen::narrow(const node& rule) {
  if (rule.kind == op::logical_and || rule.kind == op::interval) return narrow(rule[0]) && narrow(rule[1]);
  const bool less = rule.kind == op::less || rule.kind == op::less_equal;
  if (!less && rule.kind != op::greater && rule.kind != op::greater_equal) return false;
  const std::size_t self = rule[0].is_variable(0) ? 0 : 1;
  const node& limit = rule[1 - self];
  if (!rule[self].is_variable(0) || limit.kind != op::constant || !limit.constant.is_number() ||
      std::abs(limit.constant.number()) > largest_exact)
    return false;
  const bool upper = less == (self == 0);
  double edge = limit.constant.number();
  if (rule.kind == op::less || rule.kind == op::greater)
    edge = std::nextafter(edge, upper ? -HUGE_VAL : HUGE_VAL);
  (upper ? high_ : low_) = upper ? std::min(high_, edge) : std::max(low_, edge);
  return true;
}

bool screen::passes_elements(std::span<const cell> elements) const {
  const type& base = *declared_.base;
  const screen& element = others_.of(base.element->tag);
  for (const cell each : elements)
    if (!element.passes(each)) return false;
  if (!base.unique_elements || elements.size() < 2) return true;
  if (elements.size() > longest_compared) return false;
  for (std::size_t i = 0; i < elements.size(); ++i)
    if (!elements[i].is(cell_kind::reference) || contains(elements.first(i), elements[i])) return false;
  return true;
}

bool screen::passes_other(cell stored) const {
  switch (stored.kind()) {
    case cell_kind::list:
      return form_ == form::aggregate && within(stored.head().size) && passes_elements(stored.elements());
    case cell_kind::logical:
      return form_ == form::logical &&
             (declared_.base->kind == type_kind::logical || item_of_logical(stored) != symbol::kw_U);
    case cell_kind::enumeration:
      return form_ == form::enumeration &&
             contains(declared_.base->items, static_cast<symbol>(stored.payload()));
    case cell_kind::typed: {
      const screen& inner = others_.of(stored.head().tag);
      return form_ == form::named && declared_.base->kind == type_kind::select &&
             contains(inner.declared_.belongs_to, &declared_) && inner.passes(stored.elements()[0]);
    }
    default: return false;
  }
}

const screen& type_screens::add(type_tag tag) {
  const std::lock_guard lock(mutex_);
  if (by_tag_[tag] == nullptr)
    by_tag_[tag] = &owned_.emplace_back(*code.schema().tags()[tag].declared, *this);
  return *by_tag_[tag];
}

}  // namespace grp::express
