#include <algorithm>
#include <array>
#include <cctype>

#include "apps/grpvalidate/commands.hpp"

namespace grp::cli {
namespace {

namespace fs = std::filesystem;

/// Archives and other formats are taken too, so that they are refused by name, not passed over.
constexpr std::array model_extensions{".ifc", ".stp",    ".step", ".p21",   ".210",
                                      ".spf", ".ifczip", ".stpz", ".ifcxml"};

bool is_model(const fs::path& file) {
  std::string extension = (file.extension() == ".gz" ? file.stem() : file).extension().string();
  std::transform(extension.begin(), extension.end(), extension.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  // macOS leaves a ._ file beside each one that it copies to a foreign disk.
  return !file.filename().string().starts_with("._") &&
         std::find(model_extensions.begin(), model_extensions.end(), extension) != model_extensions.end();
}

/// A folder that cannot be listed is added itself.
void add_models(const fs::path& folder, std::vector<fs::path>& into) {
  std::error_code error;
  std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, error), {});
  if (error) into.push_back(folder);
  std::sort(entries.begin(), entries.end());
  for (const fs::directory_entry& entry : entries) {
    if (!entry.is_directory(error)) {
      if (is_model(entry.path()) && !entry.is_other(error)) into.push_back(entry.path());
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
