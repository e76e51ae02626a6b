#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace grpjob {

enum exit_code { success = 0, job_failed = 1, could_not_start = 2 };

struct arguments {
  std::string script;
  /// Each is `NAME=VALUE`.
  std::vector<std::string> settings;
  /// Empty for the folder beside the program.
  std::string plugin_folder;
  /// 0 leaves it to the script.
  std::size_t workers = 0;
  std::size_t local_nodes = 0;
  std::string cluster_file;
  std::string node_name;
};

// Each throws if it cannot start.
exit_code check(const arguments& given);
exit_code run(const arguments& given);
exit_code serve_parent(const arguments& given);

}  // namespace grpjob
