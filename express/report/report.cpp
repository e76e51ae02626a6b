#include <ostream>

#include "express/report/formats.hpp"

namespace grp::express {
namespace {

std::unique_ptr<format_writer> make_writer(std::ostream& out, report_format format) {
  switch (format) {
    case report_format::json: return make_json_writer(out);
    case report_format::html: return make_html_writer(out);
    case report_format::junit: return make_junit_writer(out);
    case report_format::bcf: return make_bcf_writer(out);
    default: return make_text_writer(out);
  }
}

std::uint64_t count_of(const findings& found, severity level, bool with_known) {
  std::uint64_t total = 0;
  for (const finding_group& group : found)
    if (group.about.level() == level && (with_known || !group.about.known)) total += group.count;
  return total;
}

verdict verdict_on(const file_report& file, bool with_known) {
  if (count_of(file.found, severity::error, with_known) > 0) return verdict::invalid;
  const bool nearest = file.nearest_match && (with_known || !file.nearest_match_known);
  return !file.failure.empty() || nearest || count_of(file.found, severity::not_evaluated, with_known) > 0
             ? verdict::incomplete
             : verdict::valid;
}

}  // namespace

std::string_view name_of(verdict result) {
  return std::array{"valid", "invalid", "incomplete"}.at(static_cast<std::size_t>(result));
}

std::uint64_t file_report::count(severity level) const { return count_of(found, level, true); }
std::uint64_t file_report::count_new(severity level) const { return count_of(found, level, false); }
verdict file_report::result() const { return verdict_on(*this, true); }
verdict file_report::result_of_new() const { return verdict_on(*this, false); }

report_writer::report_writer(std::ostream& out, report_format format)
    : out_(out), format_(make_writer(out, format)) {}
report_writer::~report_writer() = default;

void report_writer::add(const file_report& file) {
  format_->add(file);
  if (const verdict latest = file.result_of_new(); result_ != verdict::invalid && latest != verdict::valid)
    result_ = latest;
}

void report_writer::finish() {
  format_->finish();
  out_.flush();
}

}  // namespace grp::express
