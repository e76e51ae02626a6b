#pragma once

#include "express/ir/program.hpp"

namespace grp::express {

/// Translates the syntax tree of `target.origin` into IR, binding every name. Throws text_fault,
/// with `target.parameters` set.
void lower(program& into, routine& target);

/// Whether values change on their way into a variable or attribute of this type.
bool needs_conforming(const dictionary& schema, const type* declared);

}  // namespace grp::express
