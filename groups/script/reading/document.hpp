#pragma once

#include <filesystem>
#include <string_view>

#include "groups/script/reading/element.hpp"

namespace grp::script {

/// How deep elements may nest, counted through includes.
inline constexpr std::size_t max_depth = 64;

/// The contents of a UTF-8 file, without a byte order mark. Throws `std::runtime_error`.
std::string read_text(const std::filesystem::path& file, std::size_t max_mebibytes);

std::string_view trim(std::string_view text);

/// The root element of an XML text. `file` names it in places.
element parse_document(const std::string& text, const std::string& file);

}  // namespace grp::script
