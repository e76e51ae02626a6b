#pragma once

#include "express/check/inspector.hpp"

namespace grp::express {

/// Whether a cell is plainly a value of a type without rules. A quick test that most values pass.
inline bool plainly_fits(cell stored, const type& declared) {
  const type& base = *declared.base;
  if (stored.is(cell_kind::reference))
    return base.kind == type_kind::entity && stored.target()->type->is(base) && !declared.has_rules;
  if (declared.has_rules) return false;
  if (stored.is_real()) return base.kind == type_kind::real;
  if (stored.is(cell_kind::string)) return base.kind == type_kind::string && base.high.open();
  if (stored.is(cell_kind::logical)) return base.kind == type_kind::boolean && stored.payload() != 1;
  return stored.is(cell_kind::integer) && base.kind == type_kind::integer;
}

/// Checks one stored attribute of an instance: presence, type, width, bounds, duplicates, and the
/// WHERE rules of every defined type inside it.
void check_attribute(inspector& worker, const row& instance, std::uint32_t slot);

/// Checks how many instances refer to this one through an INVERSE attribute.
void check_inverse(inspector& worker, const row& instance, const member& inverse);

}  // namespace grp::express
