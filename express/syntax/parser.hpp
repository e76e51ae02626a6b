#pragma once

#include "express/schema/declarations.hpp"

namespace grp::express {

/// Adds the schemas in `text`, which must outlive `into`. A fault is recorded on the smallest
/// declaration or rule that holds it, and parsing goes on after that.
void parse_schemas(std::string_view text, std::size_t file, declarations& into);

}  // namespace grp::express
