#pragma once

#include "express/eval/machine.hpp"

namespace grp::express {

/// Any arithmetic, string or aggregate operator with two operands. Operands of the wrong type give
/// `?`: the attribute checks report those.
value apply(machine& m, op operation, value a, value b);

/// Raises a fault in place of an infinity or a NaN.
value finite(machine& m, double result);

/// An integer, or a real that is a whole number.
std::optional<std::int64_t> whole_number(value v);

/// `base[i]`, and `base[i:j]` for strings and binaries.
value index(machine& m, value base, value first, value last);
/// A copy of a string or binary with that range replaced.
value with_text(machine& m, value base, value first, value last, value replacement);

/// ISO 10303-11, 12.2.5.
logical like(machine& m, value text, value pattern);

}  // namespace grp::express
