#include <algorithm>

#include "apps/grpvalidate/commands.hpp"

namespace grp::cli {
namespace {

namespace fs = std::filesystem;

/// A folder that cannot be listed is added itself.
void add_models(const fs::path& folder, std::vector<fs::path>& into) {
  std::error_code error;
  std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, error), {});
  if (error) into.push_back(folder);
  std::sort(entries.begin(), entries.end());
  for (const fs::directory_entry& entry : entries) {
    if (!entry.is_directory(error)) {
      if (express::has_model_name(entry.path()) && !entry.is_other(error)) into.push_back(entry.path());
    } else if (!entry.is_symlink(error)) {
      add_models(entry.path(), into);
    }
  }
}

}  // namespace

std::vector<fs::path> expand_inputs(const std::vector<fs::path>& inputs) {
  std::vector<fs::path> files;
  for (const fs::path& input : inputs) {
    const std::size_t before = files.size();
    if (std::error_code missing; fs::is_directory(input, missing)) add_models(input, files);
    if (files.size() == before) files.push_back(input);
  }
  return files;
}

}  // namespace grp::cli
