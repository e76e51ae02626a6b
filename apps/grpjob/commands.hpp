#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grp/groups/cluster.hpp"

namespace grpjob {

enum exit_code { success = 0, job_failed = 1, could_not_start = 2 };

struct arguments {
  std::string script;
  /// Each is `NAME=VALUE`.
  std::vector<std::string> settings;
  /// 0 leaves it to the script.
  std::size_t workers = 0;
  grp::placement where;
};

inline constexpr const char* plugin_folder_flag = "--plugin-dir";
inline constexpr const char* plugin_folder_help =
    "The folder of plug-ins, instead of plugins/ beside the program";

/// Sets the folder for this process and for its local nodes. Throws if it is none.
void use_plugin_folder(const std::string& folder);

/// Runs `node` or `cluster`, if that is what the command line asks for.
std::optional<int> run_node_command(int argc, char** argv);

// Each throws if it cannot start.
exit_code check(const arguments& given);
exit_code run(const arguments& given);

}  // namespace grpjob
