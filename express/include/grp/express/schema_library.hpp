#pragma once

#include <grp/express/schema.hpp>

#include <map>

namespace grp::express {

/// The schema for one model.
struct schema_choice {
  schema rules;
  /// It is not the schema, or not the edition, that the model names.
  bool nearest_match = false;
};

/// Finds and compiles the schemas that models name, each once. Not thread-safe.
class schema_library {
 public:
  struct settings {
    /// Used instead of what a model names.
    std::vector<std::filesystem::path> schemas;
    std::vector<std::filesystem::path> rules;
    /// Searched in this order.
    std::vector<std::filesystem::path> folders;
  };

  /// The folders in $GRPVALIDATE_SCHEMA_PATH, and then the user's cache.
  static std::vector<std::filesystem::path> default_folders();

  /// Throws input_error if a given file cannot be read.
  explicit schema_library(const settings& given);

  /// Whether every model gets the same files, whatever it names.
  bool is_fixed() const { return !given_.schemas.empty(); }

  /// `identifier` is an entry of FILE_SCHEMA. Throws input_error, saying how to supply the schema.
  const schema_choice& choose(const std::string& identifier);

 private:
  std::pair<std::filesystem::path, bool> locate(std::string_view identifier);
  const std::map<std::string, std::filesystem::path>& files_in(const std::filesystem::path& folder);
  std::optional<std::filesystem::path> find_file(std::string_view name,
                                                 const std::vector<std::filesystem::path>& folders);
  std::optional<std::filesystem::path> find_schema(std::string_view name,
                                                   const std::vector<std::filesystem::path>& folders);

  schema_sources given_;
  std::vector<std::filesystem::path> folders_;
  std::map<std::string, schema_choice> by_identifier_;
  std::map<std::string, schema> by_file_;
  /// For each folder that was listed: its .exp files, by upper-case name.
  std::map<std::filesystem::path, std::map<std::string, std::filesystem::path>> listings_;
  /// For each file that was opened: the upper-case name of its first schema.
  std::map<std::filesystem::path, std::string> declared_;
};

}  // namespace grp::express
