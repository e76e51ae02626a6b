#include <fmt/format.h>

#include <ostream>
#include <utility>

#include "express/report/formats.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

constexpr std::size_t line_width = 100;

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void write_wrapped(std::ostream& out, std::string_view text) {
  while (!text.empty()) {
    std::size_t end = text.size() <= line_width ? text.size() : text.rfind(' ', line_width);
    if (end == std::string_view::npos || end == 0) end = std::min(text.find(' ', line_width), text.size());
    out << "  | " << text.substr(0, end) << '\n';
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void write_group(std::ostream& out, std::string_view path, const finding_group& group) {
  const topic& about = group.about;
  const std::string heading = about.level() == severity::not_evaluated
                                  ? "not evaluated"
                                  : fmt::format("{} [{}]", name_of(about.level()), name_of(about.kind));
  out << fmt::format("{}{}{}: {}\n", heading, about.rule.empty() ? "" : " ", about.rule,
                     counted(group.count, "finding"));
  write_wrapped(out, about.text);
  fmt::memory_buffer line;
  for (const finding& each : group.listed) {
    line.clear();
    fmt::format_to(fmt::appender(line), "  {}", path);
    if (each.at.line != 0) fmt::format_to(fmt::appender(line), ":{}", each.at.line);
    if (each.instance) fmt::format_to(fmt::appender(line), ": #{}", *each.instance);
    if (!each.entity.empty())
      fmt::format_to(fmt::appender(line), "{}{}", each.instance ? " " : ": ", each.entity);
    fmt::format_to(fmt::appender(line), ": {}\n", each.message);
    out.write(line.data(), static_cast<std::streamsize>(line.size()));
  }
  if (group.count > group.listed.size())
    out << "  ... and " << group.count - group.listed.size() << " more (--max-findings 0 lists all)\n";
  out << '\n';
}

}  // namespace

void write_text(std::ostream& out, const file_report& file) {
  const std::string path = printable(file.path, 4096);
  for (const finding_group& group : file.found) write_group(out, path, group);
  out << path << ": " << name_of(file.result());
  if (!file.failure.empty()) {
    out << ": not checked: " << printable(file.failure, 4096) << '\n';
    return;
  }
  const char* separator = ": ";
  if (const std::uint64_t errors = file.count(severity::error); errors > 0)
    out << std::exchange(separator, ", ") << counted(errors, "error");
  if (const std::uint64_t gaps = file.count(severity::not_evaluated); gaps > 0)
    out << separator << gaps << " not evaluated";
  if (!file.schema.empty())
    out << " (" << counted(file.instances, "instance") << ", schema " << file.schema << " from "
        << printable(file.schema_file, 255) << (file.nearest_match ? ", which is only the nearest match" : "")
        << ')';
  out << '\n';
}

}  // namespace grp::express
