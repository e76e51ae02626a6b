#include <fmt/format.h>

#include <ostream>
#include <utility>

#include "express/report/formats.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

constexpr std::size_t line_width = 100;
constexpr std::size_t longest_path = 4096;

void append_wrapped(std::string& out, std::string_view margin, std::string_view text) {
  while (!text.empty()) {
    std::size_t end = text.size() <= line_width ? text.size() : text.rfind(' ', line_width);
    if (end == std::string_view::npos || end == 0) end = std::min(text.find(' ', line_width), text.size());
    out.append(margin).append(text.substr(0, end)).append("\n");
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

std::string unlisted(const finding_group& group) {
  if (group.count == group.listed.size()) return {};
  return fmt::format("  ... and {} more (--max-findings 0 lists all)\n", group.count - group.listed.size());
}

/// ": 2 errors, 1 warning", or nothing.
std::string tally(const file_report& file, std::uint64_t (file_report::*count)(severity) const) {
  std::string text;
  for (const severity level : {severity::error, severity::warning, severity::not_evaluated})
    if (const std::uint64_t number = (file.*count)(level); number > 0)
      text.append(text.empty() ? ": " : ", ")
          .append(level == severity::not_evaluated ? fmt::format("{} not evaluated", number)
                                                   : counted(number, name_of(level)));
  return text;
}

std::string listing(const std::vector<std::string>& names) {
  return printable(fmt::format("{}", fmt::join(names, ", ")), longest_path);
}

class text_writer : public format_writer {
 public:
  explicit text_writer(std::ostream& out) : out_(out) {}

  void add(const file_report& file) override {
    const std::string path = printable(file.path, longest_path);
    for (const finding_group& group : file.found) {
      if (group.about.known) continue;
      out_ << heading_of(group.about) << ": " << counted(group.count, "finding") << '\n';
      write_group(path, group, [&](std::string_view text) { out_ << text; });
      out_ << '\n';
    }
    out_ << summary_line(file);
    ++verdicts_.at(static_cast<std::size_t>(file.result()));
  }

  void finish() override {
    if (const std::uint64_t files = verdicts_[0] + verdicts_[1] + verdicts_[2]; files > 1)
      out_ << fmt::format("\n{} files: {} valid, {} invalid, {} incomplete\n", files, verdicts_[0],
                          verdicts_[1], verdicts_[2]);
  }

 private:
  std::ostream& out_;
  std::array<std::uint64_t, 3> verdicts_{};
};

}  // namespace

std::unique_ptr<format_writer> make_text_writer(std::ostream& out) {
  return std::make_unique<text_writer>(out);
}

std::string heading_of(const topic& about) {
  const std::string level = about.level() == severity::not_evaluated
                                ? "not evaluated"
                                : fmt::format("{} [{}]", name_of(about.level()), name_of(about.kind));
  return about.rule.empty() ? level : level + " " + about.rule;
}

std::string to_text(const known_object& object) {
  std::string text = fmt::format("#{} {}", object.instance, object.entity);
  if (!object.name.empty()) text.append(" '").append(object.name).append("'");
  if (!object.id.empty())
    text.append(" (").append(object.id_attribute).append(" ").append(object.id).append(")");
  return text;
}

void append_rule(std::string& out, const topic& about) {
  append_wrapped(out, "  | ", about.text);
  if (!about.defect.empty()) append_wrapped(out, "  ", "Known defect of the schema: " + about.defect);
}

void append_finding(std::string& out, std::string_view path, const finding& found) {
  const auto number = [&](const char* mark, std::uint64_t it) {
    out.append(mark).append(fmt::format_int(it).c_str());
  };
  out.append("  ").append(path);
  if (found.at.line != 0) number(":", found.at.line);
  if (found.instance) number(": #", *found.instance);
  if (!found.entity.empty()) out.append(found.instance ? " " : ": ").append(found.entity);
  out.append(": ").append(found.message).append("\n");
  if (found.why == nullptr) return;
  const explanation& why = *found.why;
  if (!why.record.empty()) out.append("      ").append(why.record).append("\n");
  const char* lead = "      because ";
  for (const std::string& fact : why.values)
    out.append(std::exchange(lead, "          and ")).append(fact).append("\n");
  if (why.owner != nullptr && why.owner->instance != found.instance)
    out.append("      used by ").append(to_text(*why.owner)).append("\n");
}

void write_group(std::string_view path, const finding_group& group,
                 absl::FunctionRef<void(std::string_view)> write) {
  std::string text;
  append_rule(text, group.about);
  for (const finding& each : group.listed) {
    append_finding(text, path, each);
    if (text.size() < 65536) continue;
    write(text);
    text.clear();
  }
  write(text.append(unlisted(group)));
}

std::string summary_line(const file_report& file) {
  return fmt::format("{}: {}\n", printable(file.path, longest_path), verdict_of(file));
}

std::string verdict_of(const file_report& file) {
  std::string text(name_of(file.result()));
  if (!file.failure.empty()) return text + ": not checked: " + printable(file.failure, longest_path);
  text += tally(file, &file_report::count);
  if (!file.schema.empty())
    text += fmt::format(" ({}, schema {} from {}{}{}{})", counted(file.instances, "instance"), file.schema,
                        printable(file.schema_file, 255), file.schema_edition.empty() ? "" : ", ",
                        file.schema_edition, file.nearest_match ? ", which is only the nearest match" : "");
  if (!file.rule_files.empty()) text += "\n  with the rules of " + listing(file.rule_files);
  if (!file.selection.only.empty()) text += "\n  left out: all but " + listing(file.selection.only);
  if (!file.selection.skip.empty()) text += "\n  left out: " + listing(file.selection.skip);
  if (const std::string fresh = tally(file, &file_report::count_new); file.compared)
    text += "\n  new since the baseline" + (fresh.empty() ? ": nothing" : fresh);
  return text;
}

}  // namespace grp::express
