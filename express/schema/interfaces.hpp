#pragma once

#include "express/schema/declarations.hpp"

namespace grp::express {

const schema_unit* find_unit(const declarations& all, symbol name);

/// Makes what each schema USEs and REFERENCEs visible in it (ISO 10303-11, clause 11).
void import_interfaces(declarations& all);

/// The entities and defined types that `root` can see, and all that those need in turn.
/// Call it once names are resolved.
absl::flat_hash_set<const type*> interfaced_types(const schema_unit& root);

}  // namespace grp::express
