#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace grp::script {

/// The text of a file, without a byte order mark and with a line feed alone at each line's end. UTF-16
/// becomes UTF-8; other bytes stay as they are. Throws `std::runtime_error`.
std::string read_text(const std::filesystem::path& file, std::size_t max_mebibytes);

/// Where the text stops being UTF-8; its size if it does not.
std::size_t end_of_utf8(std::string_view text);

std::string_view trim(std::string_view text);

}  // namespace grp::script
