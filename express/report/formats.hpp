#pragma once

#include <grp/express/report.hpp>

#include <absl/functional/function_ref.h>

namespace grp::express {

class format_writer {
 public:
  virtual ~format_writer() = default;
  virtual void add(const file_report& file) = 0;
  virtual void finish() = 0;
};

std::unique_ptr<format_writer> make_text_writer(std::ostream& out);
/// With `in_page`, the text holds no `<`, so that it cannot end the script element around it.
std::unique_ptr<format_writer> make_json_writer(std::ostream& out, bool in_page = false);
std::unique_ptr<format_writer> make_html_writer(std::ostream& out);
std::unique_ptr<format_writer> make_junit_writer(std::ostream& out);
std::unique_ptr<format_writer> make_bcf_writer(std::ostream& out);

// The words of the text format, which others share.

/// "error [where] door.exit_is_wide"
std::string heading_of(const topic& about);
/// "#11 IfcWall 'South' (GlobalId ...)"
std::string to_text(const known_object& object);
/// The lines that go under a group's heading: the rule's text, and its defect.
void append_rule(std::string& out, const topic& about);
/// The lines of one finding.
void append_finding(std::string& out, std::string_view path, const finding& found);
/// The rule, the listed findings, and how many are not listed. They come in pieces, as there may be millions.
void write_group(std::string_view path, const finding_group& group,
                 absl::FunctionRef<void(std::string_view)> write);
/// The verdict, with the schema and what was left out, without a line end.
std::string verdict_of(const file_report& file);

/// Valid UTF-8 as the text of an XML element or attribute.
std::string escape_xml(std::string_view text);

}  // namespace grp::express
