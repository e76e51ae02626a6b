#pragma once

#include <grp/actors/coordinator.hpp>

namespace grp::cli {

enum class exit_status { valid = 0, invalid = 1, undecided = 2 };

struct check_request {
  std::vector<std::filesystem::path> inputs;
  express::schema_library::settings schemas;
  express::report_format format = express::report_format::text;
  std::filesystem::path output;  ///< Empty for standard output.
  std::filesystem::path trace;   ///< Empty for none.
  actors::coordinator_options group;
};

/// Ends the process when it is done. Throws for what stops the whole command.
[[noreturn]] void check(const check_request& request);

exit_status check_schemas(const express::schema_library::settings& given);
exit_status show_ir(const express::schema_library::settings& given, const std::string& declared,
                    express::pass_set passes);

/// The files to check: those given, and the models in and below the folders given, in order of name.
/// A folder with no model stays in the list, and fails as a file would.
std::vector<std::filesystem::path> expand_inputs(const std::vector<std::filesystem::path>& inputs);

/// Spares a short run most of its page faults, which would take a fifth of its time. Call it first.
void prepare_heap();

/// For people, or with `json` as one line for programs.
std::string format_stats(const actors::run_stats& stats, bool json);

}  // namespace grp::cli
