// Entity values that rules make. They lie outside the model.

#pragma once

#include "express/eval/machine.hpp"

namespace grp::express {

/// A new entity value with all its attributes unset.
value construct(machine& m, const shape& type);
/// Sets a slot of a new entity value, as its attribute is declared.
void initialise(machine& m, value entity, std::uint32_t slot, value assigned);
/// `a || b`
value combine(machine& m, value a, value b);
/// The partial entity value `whole\part`.
value part_of(machine& m, value whole, const entity& part);
/// A copy with one attribute changed. The model itself is never changed.
value with_attribute(machine& m, value owner, attribute_key key, value assigned);

}  // namespace grp::express
