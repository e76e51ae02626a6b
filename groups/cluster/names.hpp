#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

namespace grp::detail {

/// What a client calls its own node.
inline constexpr std::string_view client_node_name = "local";

inline constexpr const char* name_rule =
    "1 to 63 letters, digits, '_', '-' and '.', and begin with no '-' or '.'";

/// Names become parts of file names, certificates and command lines.
inline bool is_valid_name(std::string_view name) {
  auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  return !name.empty() && name.size() < 64 && name[0] != '-' && name[0] != '.' &&
         std::all_of(name.begin(), name.end(), is_plain);
}

}  // namespace grp::detail
