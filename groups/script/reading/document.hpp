#pragma once

#include "groups/script/reading/element.hpp"

namespace grp::script {

/// How deep elements may nest, counted through includes.
inline constexpr std::size_t max_depth = 64;

/// The root element of an XML text, which must be UTF-8. `file` names it in places.
element parse_document(const std::string& text, const std::string& file);

}  // namespace grp::script
