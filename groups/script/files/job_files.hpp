#pragma once

#include "groups/script/reading/script.hpp"
#include "groups/script/running/value.hpp"

namespace grp::script {

/// The files that a script's `<read>` and `<write>` steps name, on the client. What is written stays in
/// memory until `commit`. A worker can reach no other file.
class job_files {
 public:
  /// Throws `script_error` for an output that cannot be written.
  explicit job_files(const script& source);

  // These throw `std::runtime_error`.

  /// The matrix in a file, or in what earlier tasks wrote to it.
  value read(const std::string& name) const;
  void append(const std::string& name, std::size_t rank, const std::string& text);

  /// Puts what the task's workers wrote in the order of their ranks.
  void end_task();

  /// Replaces the files, none before all are whole on the disk.
  void commit() const;

 private:
  void declare(const element& step, const script& source);

  std::set<std::string> inputs_;
  /// By the name in the script. Two names may mean one file.
  std::map<std::string, std::filesystem::path> outputs_;
  /// What the running task has written, by file and rank, and what the earlier ones have.
  std::map<std::pair<std::filesystem::path, std::size_t>, std::string> current_;
  std::map<std::filesystem::path, std::string> written_;
};

}  // namespace grp::script
