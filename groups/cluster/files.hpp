#pragma once

// The small files of a cluster. All functions throw `cluster_error`.

#include <filesystem>
#include <string>

#include "grp/groups/cluster.hpp"

namespace grp::detail {

inline constexpr const char* cluster_file_name = "cluster.toml";

std::string read_file(const std::filesystem::path& file);

/// As one PEM text: the authority's certificate, the holder's, and the holder's key.
std::string to_text(const credentials& x);

/// Refuses credentials that no peer would accept. `origin` names the text in errors.
credentials parse_credentials(std::string_view text, const std::string& origin);

}  // namespace grp::detail
