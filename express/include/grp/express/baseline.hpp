#pragma once

#include <grp/express/report.hpp>
#include <grp/express/source.hpp>

#include <unordered_map>

namespace grp::express {

/// The findings of an earlier JSON report. They are recognised without line or instance numbers: by
/// rule and message, and by the instance's stable identifier, or else by its owner and its values.
class baseline {
 public:
  /// Throws input_error unless the text is a JSON report that lists all its findings.
  explicit baseline(const source& report);

  /// Moves the findings that it has into groups that are `known`, and then trims all to `limit`.
  /// `file` must list every finding. It is compared with the file of the same path, or else of the
  /// same name; one that was checked `alone` is compared with a baseline of one file in any case.
  void compare(file_report& file, bool alone, finding_limit limit) const;

 private:
  struct earlier_file {
    std::string path;
    bool nearest_match = false;
    /// For each identity: the instance of each finding, or 0.
    std::unordered_map<std::string, std::vector<std::uint64_t>> findings;
  };

  const earlier_file* find(const std::string& path, bool alone) const;

  std::vector<earlier_file> files_;
};

}  // namespace grp::express
