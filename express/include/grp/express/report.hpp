#pragma once

#include <grp/express/finding.hpp>
#include <grp/express/selection.hpp>

#include <array>
#include <iosfwd>

namespace grp::express {

enum class verdict : std::uint8_t { valid, invalid, incomplete };

std::string_view name_of(verdict result);

struct file_report {
  std::string path;
  std::string schema;          ///< In upper case; empty if none was found.
  std::string schema_file;     ///< Without its folder.
  std::string schema_edition;  ///< Empty unless the catalogue knows the file.
  bool nearest_match = false;
  std::vector<std::string> rule_files;  ///< Without their folders.
  rule_selection selection;
  std::uint64_t instances = 0;
  findings found;
  std::string failure;  ///< Why the file could not be checked, or empty.
  /// Whether it was compared with a baseline, and whether that had only the nearest schema too.
  bool compared = false;
  bool nearest_match_known = false;

  std::uint64_t count(severity level) const;
  /// Without those that the baseline has.
  std::uint64_t count_new(severity level) const;
  /// Only a file that was checked in full, against its own schema, is valid.
  verdict result() const;
  /// The verdict on what the baseline does not have.
  verdict result_of_new() const;
};

/// The lines that end a file's part of a text report: its path, verdict, counts and schema.
std::string summary_line(const file_report& file);

enum class report_format : std::uint8_t { text, json, html, junit, bcf };

class format_writer;

/// Writes a report file by file, so that a batch needs the memory of only one.
class report_writer {
 public:
  report_writer(std::ostream& out, report_format format);
  ~report_writer();

  void add(const file_report& file);
  void finish();

  /// Of all files so far: `invalid` if any has a new error, else `incomplete` if any is.
  verdict result() const { return result_; }

 private:
  std::ostream& out_;
  std::unique_ptr<format_writer> format_;
  verdict result_ = verdict::valid;
};

}  // namespace grp::express
