#include <grp/express/schema_library.hpp>

#include <grp/express/checker.hpp>

#include <fmt/core.h>

#include <cstdlib>
#include <sstream>

#include "express/library/configs.hpp"
#include "express/support/text.hpp"
#include "express/syntax/lexer.hpp"

namespace grp::express {
namespace {

namespace fs = std::filesystem;

std::string environment(const char* name) {
  const char* setting = std::getenv(name);
  return setting != nullptr ? setting : "";
}

std::string first_schema_in(const fs::path& file) {
  const source text = source::open(file);
  symbol_table symbols;
  lexer tokens(text.text(), symbols);
  return tokens.accept(symbol::kw_SCHEMA) ? upper_case(tokens.current().text) : "";
}

/// Editors on Windows may save a user's own file in UTF-16.
source open_text(const fs::path& file) {
  source opened = source::open(file);
  if (has_utf16_mark(opened.text()))
    throw input_error(fmt::format("{} is UTF-16 text; save it as UTF-8", file.string()));
  return opened;
}

std::string edition_of(const fs::path& file) {
  const std::string name = upper_case(file.filename().string());
  for (const published_schema& entry : published_schemas())
    if (upper_case(entry.file) == name) return entry.edition;
  return {};
}

}  // namespace

fs::path schema_library::cache_folder() {
  const std::string cache = environment("XDG_CACHE_HOME");
  const std::string home = environment("HOME");
  if (cache.empty() && home.empty()) return {};
  return (cache.empty() ? fs::path(home) / ".cache" : fs::path(cache)) / "grpvalidate/schemas";
}

std::vector<fs::path> schema_library::default_folders() {
  std::vector<fs::path> folders;
  std::istringstream listed(environment("GRPVALIDATE_SCHEMA_PATH"));
  for (std::string folder; std::getline(listed, folder, ':');)
    if (!folder.empty()) folders.emplace_back(folder);
  if (fs::path cache = cache_folder(); !cache.empty()) folders.push_back(std::move(cache));
  return folders;
}

schema_library::schema_library(const settings& given) : folders_(given.folders), fetch_(given.fetch) {
  for (const fs::path& file : given.schemas) given_.schemas.push_back(open_text(file));
  for (const fs::path& file : given.rules) given_.rules.push_back(open_text(file));
  if (given.errata.empty()) return;
  const source errata = open_text(given.errata);
  read_errata(errata.text(), errata.name());  // So that its faults are reported under its name.
  given_.errata = errata.text();
}

const std::map<std::string, fs::path>& schema_library::files_in(const fs::path& folder) {
  const auto [entry, fresh] = listings_.try_emplace(folder);
  if (!fresh) return entry->second;
  std::error_code absent;
  for (const fs::directory_entry& file : fs::directory_iterator(folder.empty() ? "." : folder, absent))
    if (std::string name = upper_case(file.path().filename().string());
        name.ends_with(".EXP") && file.is_regular_file(absent))
      entry->second.emplace(std::move(name), folder / file.path().filename());
  return entry->second;
}

std::optional<fs::path> schema_library::find_file(std::string_view name,
                                                  const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders)
    if (const auto found = files_in(folder).find(upper_case(name)); found != files_in(folder).end())
      return found->second;
  return std::nullopt;
}

/// A file named after the schema, or else any whose first schema has that name.
std::optional<fs::path> schema_library::find_schema(std::string_view name,
                                                    const std::vector<fs::path>& folders) {
  if (std::optional<fs::path> named = find_file(fmt::format("{}.exp", name), folders)) return named;
  for (const fs::path& folder : folders) {
    for (const auto& listed : files_in(folder)) {
      const auto [entry, fresh] = declared_.try_emplace(listed.second);
      if (fresh) entry->second = first_schema_in(listed.second);
      if (entry->second == upper_case(name)) return listed.second;
    }
  }
  return std::nullopt;
}

/// The file, and whether it is only the nearest match.
std::pair<fs::path, bool> schema_library::locate(std::string_view identifier) {
  const std::vector<catalogue_match> matches = catalogue_matches(identifier);
  std::optional<fs::path> nearest;
  for (const catalogue_match& match : matches) {
    const std::optional<fs::path> file = find_file(match.entry->file);
    if (file && match.exact) return {*file, false};
    if (!nearest) nearest = file;
  }
  const std::string name = schema_name_in(identifier);
  const std::optional<fs::path> declaring = name.empty() ? std::nullopt : find_schema(name, folders_);
  // A file that the catalogue knows as another edition is no better for having the same name.
  const auto is_declaring = [&](const catalogue_match& match) {
    return find_file(match.entry->file) == declaring;
  };
  if (declaring && std::ranges::none_of(matches, is_declaring)) return {*declaring, false};
  if (fetch_ && !matches.empty() && (matches[0].exact || !nearest) &&
      asked_for_.insert(matches[0].entry).second) {
    fetch_(*matches[0].entry);
    listings_.clear();
    return locate(identifier);
  }
  if (nearest) return {*nearest, true};

  std::string searched;
  for (const fs::path& folder : folders_)
    searched += (searched.empty() ? " Looked in " : ", ") + folder.string();
  const std::string remedy =
      matches.empty()
          ? "Give its EXPRESS file"
          : fmt::format("Download it with `grpvalidate schemas fetch {}`, or give its EXPRESS file",
                        fs::path(matches[0].entry->file).stem().string());
  throw input_error(
      fmt::format("schema {} was not found. {} with --schema FILE.exp, or the folder that holds it with "
                  "--schema-dir DIR or in GRPVALIDATE_SCHEMA_PATH.{}",
                  printable(identifier, 200), remedy, searched));
}

const schema_choice& schema_library::choose(const std::string& identifier) {
  if (const auto known = by_identifier_.find(identifier); known != by_identifier_.end()) return known->second;
  const std::string name = schema_name_in(identifier);
  const auto [file, nearest] = is_fixed() ? std::pair<fs::path, bool>() : locate(identifier);
  const std::string key = is_fixed() ? name : file.string();
  if (!by_file_.contains(key)) {
    schema_sources texts = given_;
    texts.root = name;
    if (!is_fixed()) texts.schemas = {source::open(file)};
    const auto find = [&](std::string_view wanted, const source& user) {
      std::vector<fs::path> folders{fs::path(user.name()).parent_path()};
      folders.insert(folders.end(), folders_.begin(), folders_.end());
      const std::optional<fs::path> found = find_schema(wanted, folders);
      return found ? std::optional(source::open(*found)) : std::nullopt;
    };
    by_file_.emplace(key, schema(std::move(texts), find));
  }
  const schema& rules = by_file_.at(key);
  if (!given_.errata.empty())
    rules.defects();  // So that a user's erratum that does not fit is refused at once.
  return by_identifier_.emplace(identifier, schema_choice{rules, nearest, edition_of(rules.file())})
      .first->second;
}

const schema_choice& schema_library::choose_for(const source& model_text) {
  const std::vector<std::string> names = check_header(model_text, finding_limit{1}).schema_names;
  if (names.empty() && !is_fixed())
    throw input_error("its header names no schema; give one with --schema FILE.exp");
  return choose(names.empty() ? "" : names.front());
}

std::vector<fs::path> schema_library::files_read() const {
  std::vector<fs::path> files;
  for (const auto& entry : by_file_)
    for (const auto* texts : {&entry.second.sources().schemas, &entry.second.sources().found})
      for (const source& text : *texts) files.emplace_back(text.name());
  return files;
}

}  // namespace grp::express
