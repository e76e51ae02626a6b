#pragma once

#include "express/schema/shape.hpp"

namespace grp::express {

/// Says why no instance may have this combination of entities (ISO 10303-11, 9.2.5 and 9.7), or
/// returns an empty string. Only this one combination is tested; the legal ones are never listed.
std::string why_illegal(const shape& combination, const std::vector<const entity*>& leaves);

}  // namespace grp::express
