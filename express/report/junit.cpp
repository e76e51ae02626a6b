#include <fmt/core.h>

#include <ostream>

#include "express/report/formats.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

/// A suite for each file, with a case for the check as a whole and one for each rule with findings.
class junit_writer : public format_writer {
 public:
  explicit junit_writer(std::ostream& out) : out_(out) {
    out_ << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"grpvalidate\">\n";
  }

  void add(const file_report& file) override {
    const std::string path = printable(file.path, 4096);
    const bool unchecked = !file.failure.empty() || (file.nearest_match && !file.nearest_match_known);
    const auto count = [&](std::string_view element) {
      return std::ranges::count_if(
          file.found, [&](const finding_group& group) { return element_of(group.about) == element; });
    };
    out_ << fmt::format("<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
                        escape_xml(path), file.found.size() + 1, count("failure"),
                        count("error") + (unchecked ? 1 : 0), count("skipped"));
    add_case(path, "checked against its schema", unchecked ? "error" : "system-out", verdict_of(file),
             [&] { out_ << escape_xml(verdict_of(file)); });
    for (const finding_group& group : file.found)
      add_case(path, heading_of(group.about) + (group.about.known ? " (in the baseline)" : ""),
               element_of(group.about), counted(group.count, "finding"),
               [&] { write_group(path, group, [&](std::string_view text) { out_ << escape_xml(text); }); });
    out_ << "</testsuite>\n";
  }

  void finish() override { out_ << "</testsuites>\n"; }

 private:
  static std::string_view element_of(const topic& about) {
    return about.known
               ? "skipped"
               : std::array{"failure", "system-out", "error"}.at(static_cast<std::size_t>(about.level()));
  }

  void add_case(std::string_view path, std::string_view name, std::string_view element,
                std::string_view message, absl::FunctionRef<void()> write_text) {
    out_ << fmt::format("<testcase classname=\"{0}\" name=\"{1}\" file=\"{0}\"><{2}", escape_xml(path),
                        escape_xml(name), element);
    if (element != "system-out") out_ << " message=\"" << escape_xml(message) << '"';
    out_ << '>';
    write_text();
    out_ << "</" << element << "></testcase>\n";
  }

  std::ostream& out_;
};

}  // namespace

std::unique_ptr<format_writer> make_junit_writer(std::ostream& out) {
  return std::make_unique<junit_writer>(out);
}

}  // namespace grp::express
