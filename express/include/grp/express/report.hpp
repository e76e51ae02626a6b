#pragma once

#include <grp/express/finding.hpp>

#include <array>
#include <iosfwd>

namespace grp::express {

enum class verdict : std::uint8_t { valid, invalid, incomplete };

std::string_view name_of(verdict result);

struct file_report {
  std::string path;
  std::string schema;       ///< In upper case; empty if none was found.
  std::string schema_file;  ///< Without its folder.
  bool nearest_match = false;
  std::uint64_t instances = 0;
  findings found;
  std::string failure;  ///< Why the file could not be checked, or empty.

  std::uint64_t count(severity level) const;
  /// Only a file that was checked in full, against its own schema, is valid.
  verdict result() const;
};

enum class report_format : std::uint8_t { text, json };

/// Writes a report file by file, so that a batch needs the memory of only one.
class report_writer {
 public:
  report_writer(std::ostream& out, report_format format) : out_(out), format_(format) {}

  void add(const file_report& file);
  void finish();

  /// How many files had that verdict.
  std::uint64_t count(verdict result) const { return verdicts_.at(static_cast<std::size_t>(result)); }

 private:
  std::uint64_t files() const { return verdicts_[0] + verdicts_[1] + verdicts_[2]; }

  std::ostream& out_;
  report_format format_;
  std::array<std::uint64_t, 3> verdicts_{};
};

}  // namespace grp::express
