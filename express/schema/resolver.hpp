#pragma once

#include "express/schema/declarations.hpp"

namespace grp::express {

/// Binds the names in declarations, and numbers types and attributes. Names inside expressions and
/// statements are bound later, by lowering. Throws input_error past a limit of size.
void resolve(declarations& all);

/// `start` and every named type that holds its values: what it is defined as, and the selects that
/// admit any of those.
std::vector<const type*> types_holding(std::vector<const type*> start);

}  // namespace grp::express
