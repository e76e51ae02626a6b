#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "groups/script/reading/element.hpp"

namespace grp::script {

inline constexpr std::size_t max_workers = 1024;

struct task {
  /// If absent, one for each node.
  std::optional<std::size_t> workers;
  /// Empty for any node.
  std::string domain;
  /// A `<steps>`, with the includes and parameters filled in. The steps are not checked yet.
  element steps;
};

using settings = std::map<std::string, std::string>;

struct script {
  std::vector<task> tasks;
  /// The script and all that it includes, as canonical paths.
  std::set<std::filesystem::path> sources;

  /// `given` sets the parameters of the outermost file. Throws `script_error`.
  static script load(const std::filesystem::path& file, const settings& given = {});
};

}  // namespace grp::script
