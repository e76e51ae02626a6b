#pragma once

#include <filesystem>
#include <fstream>
#include <span>

namespace grp::cli {

/// Where a report or a download goes. A regular file is replaced in one step, and only by the whole.
class output {
 public:
  /// An empty path, or "-", is standard output. Throws if the file is an input or cannot be made.
  output(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs);
  output(const output&) = delete;
  ~output();

  /// Throws if the file is one of these.
  void protect(std::span<const std::filesystem::path> inputs) const;

  std::ostream& stream();
  /// Throws if anything could not be written.
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path draft_;
  int unnamed_ = -1;  ///< The draft, where it can be without a name until it is whole.
  std::ofstream file_;
};

}  // namespace grp::cli
