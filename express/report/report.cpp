#include <ostream>

#include "express/report/formats.hpp"

namespace grp::express {

std::string_view name_of(verdict result) {
  return std::array{"valid", "invalid", "incomplete"}.at(static_cast<std::size_t>(result));
}

std::uint64_t file_report::count(severity level) const {
  std::uint64_t total = 0;
  for (const finding_group& group : found)
    if (group.about.level() == level) total += group.count;
  return total;
}

verdict file_report::result() const {
  if (count(severity::error) > 0) return verdict::invalid;
  return !failure.empty() || nearest_match || count(severity::not_evaluated) > 0 ? verdict::incomplete
                                                                                 : verdict::valid;
}

void report_writer::add(const file_report& file) {
  if (format_ == report_format::json) {
    out_ << (files() == 0 ? "{\"version\":1,\"files\":[\n" : ",\n");
    write_json(out_, file);
  } else {
    write_text(out_, file);
  }
  ++verdicts_.at(static_cast<std::size_t>(file.result()));
}

void report_writer::finish() {
  if (format_ == report_format::json)
    out_ << (files() == 0 ? "{\"version\":1,\"files\":[" : "\n") << "]}\n";
  else if (files() > 1)
    out_ << '\n'
         << files() << " files: " << count(verdict::valid) << " valid, " << count(verdict::invalid)
         << " invalid, " << count(verdict::incomplete) << " incomplete\n";
  out_.flush();
}

}  // namespace grp::express
