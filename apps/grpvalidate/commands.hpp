#pragma once

#include <grp/actors/coordinator.hpp>

namespace grp::cli {

enum class exit_status { valid = 0, invalid = 1, undecided = 2 };

/// Where missing schemas come from.
struct fetch_options {
  bool unasked = false;
  std::string mirror;  ///< A URL or a folder. Empty for the catalogue's own sources.
};

struct check_request {
  std::vector<std::filesystem::path> inputs;
  express::schema_library::settings schemas;
  express::report_format format = express::report_format::text;
  std::filesystem::path output;    ///< Empty for standard output.
  std::filesystem::path trace;     ///< Empty for none.
  std::filesystem::path baseline;  ///< Empty for none.
  fetch_options fetching;
  actors::coordinator_options group;
};

/// Ends the process when it is done. Throws for what stops the whole command.
[[noreturn]] void check(const check_request& request);

/// `instance` is its name, with or without the `#`.
exit_status explain(const check_request& request, const std::string& instance);

/// Downloads a schema into the cache if the options or the user allow it, and tells how that went.
void offer_to_fetch(const express::published_schema& wanted, const fetch_options& options);
/// Each name is that of a file in the catalogue or of a schema. Without any, it fetches them all.
exit_status fetch_schemas(const std::vector<std::string>& names, const std::string& mirror);
exit_status list_schemas(const express::schema_library::settings& given);
exit_status check_schemas(const express::schema_library::settings& given);
exit_status show_ir(const express::schema_library::settings& given, const std::string& declared,
                    express::pass_set passes);

/// The files to check: those given, and the models in and below the folders given, in order of name.
/// A folder with no model stays in the list, and fails as a file would.
std::vector<std::filesystem::path> expand_inputs(const std::vector<std::filesystem::path>& inputs);

/// Spares one small file most page faults, which would take a fifth of its time, and keeps the memory
/// for large ones low. Call it before any thread starts.
void tune_heap_for(const std::vector<std::filesystem::path>& files);

/// For people, or with `json` as one line for programs.
std::string format_stats(const actors::run_stats& stats, bool json);

}  // namespace grp::cli
