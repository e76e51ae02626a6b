#pragma once

#include <string_view>

#include "grp/script/strategy.hpp"

namespace grp::script {

/// Reads a line for each row, with blanks or single commas between numbers and `#` before comments. Throws
/// `std::runtime_error`, which names `file` and the line.
matrix parse_matrix(std::string_view text, const std::string& file);

}  // namespace grp::script
