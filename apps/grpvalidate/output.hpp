#pragma once

#include <filesystem>
#include <fstream>
#include <span>

namespace grp::cli {

/// Where a report goes. A regular file is replaced in one step, and only by a whole report.
class output {
 public:
  /// An empty path, or "-", is standard output. Throws if the file is an input or cannot be made.
  output(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs);
  output(const output&) = delete;
  ~output();

  std::ostream& stream();
  /// Throws if anything could not be written.
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::ofstream file_;
};

}  // namespace grp::cli
