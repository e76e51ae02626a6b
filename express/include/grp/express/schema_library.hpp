#pragma once

#include <grp/express/schema.hpp>

#include <map>
#include <set>

namespace grp::express {

/// An entry of configs/catalogue.toml, which says what the members mean.
struct published_schema {
  std::string file;
  std::string edition;
  std::vector<std::string> names;
  std::vector<std::int64_t> versions;
  std::vector<std::string> nearest_for;
  std::string origin;  ///< `owner/repository/commit/path` on GitHub.
  std::string sha256;
};

const std::vector<published_schema>& published_schemas();

/// The schema for one model.
struct schema_choice {
  schema rules;
  /// It is not the schema, or not the edition, that the model names.
  bool nearest_match = false;
  /// Empty unless the catalogue knows the file.
  std::string edition;
};

/// Finds and compiles the schemas that models name, each once. Not thread-safe.
class schema_library {
 public:
  struct settings {
    /// Used instead of what a model names.
    std::vector<std::filesystem::path> schemas = {};
    std::vector<std::filesystem::path> rules = {};
    /// Searched in this order.
    std::vector<std::filesystem::path> folders = {};
    /// Known defects beside the built-in ones, or empty.
    std::filesystem::path errata = {};
    /// If set, it is called once for a published schema that a model needs and no folder has. It may
    /// put the file in one of the folders.
    std::function<void(const published_schema&)> fetch = {};
  };

  /// Where fetched schemas go. Empty if the user has no home.
  static std::filesystem::path cache_folder();
  /// The folders in $GRPVALIDATE_SCHEMA_PATH, and then the user's cache.
  static std::vector<std::filesystem::path> default_folders();

  /// Throws input_error if a given file cannot be read.
  explicit schema_library(const settings& given);

  /// Whether every model gets the same files, whatever it names.
  bool is_fixed() const { return !given_.schemas.empty(); }

  /// `identifier` is an entry of FILE_SCHEMA. Throws input_error, saying how to supply the schema.
  const schema_choice& choose(const std::string& identifier);

  /// The schema that a model's header names. Throws input_error.
  const schema_choice& choose_for(const source& model_text);

  /// Where the folders have a file of that name, in any letter case.
  std::optional<std::filesystem::path> find_file(std::string_view name) { return find_file(name, folders_); }
  /// Every schema file that has been read.
  std::vector<std::filesystem::path> files_read() const;

 private:
  std::pair<std::filesystem::path, bool> locate(std::string_view identifier);
  const std::map<std::string, std::filesystem::path>& files_in(const std::filesystem::path& folder);
  std::optional<std::filesystem::path> find_file(std::string_view name,
                                                 const std::vector<std::filesystem::path>& folders);
  std::optional<std::filesystem::path> find_schema(std::string_view name,
                                                   const std::vector<std::filesystem::path>& folders);

  schema_sources given_;
  std::vector<std::filesystem::path> folders_;
  std::function<void(const published_schema&)> fetch_;
  std::set<const published_schema*> asked_for_;
  std::map<std::string, schema_choice> by_identifier_;
  std::map<std::string, schema> by_file_;
  /// For each folder that was listed: its .exp files, by upper-case name.
  std::map<std::filesystem::path, std::map<std::string, std::filesystem::path>> listings_;
  /// For each file that was opened: the upper-case name of its first schema.
  std::map<std::filesystem::path, std::string> declared_;
};

}  // namespace grp::express
