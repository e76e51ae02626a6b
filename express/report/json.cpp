#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ostream>
#include <utility>

#include "express/report/formats.hpp"

namespace grp::express {
namespace {

using json = nlohmann::ordered_json;

/// A path may be any bytes.
std::string dump(const json& item) { return item.dump(-1, ' ', false, json::error_handler_t::replace); }

/// What the findings of a group have in common.
json common_part(const topic& about) {
  json common{{"severity", name_of(about.level())}, {"kind", name_of(about.kind)}};
  if (!about.rule.empty()) common["rule"] = about.rule;
  if (!about.defect.empty()) common["defect"] = about.defect;
  if (about.known) common["known"] = true;
  return common;
}

json summary_of(const file_report& file) {
  json summary{{"path", file.path}, {"schema", file.schema}, {"schema_file", file.schema_file}};
  if (!file.schema_edition.empty()) summary["schema_edition"] = file.schema_edition;
  summary["nearest_match"] = file.nearest_match;
  if (!file.rule_files.empty()) summary["rule_files"] = file.rule_files;
  if (!file.selection.only.empty()) summary["only"] = file.selection.only;
  if (!file.selection.skip.empty()) summary["skipped"] = file.selection.skip;
  summary["instances"] = file.instances;
  summary["verdict"] = name_of(file.result());
  if (!file.failure.empty()) summary["failure"] = file.failure;
  for (const severity level : {severity::error, severity::warning, severity::not_evaluated}) {
    summary["counts"][std::string(name_of(level))] = file.count(level);
    if (file.compared) summary["new_counts"][std::string(name_of(level))] = file.count_new(level);
  }
  json& rules = summary["rules"] = json::array();
  for (const finding_group& group : file.found) {
    json& entry = rules.emplace_back(common_part(group.about));
    if (!group.about.text.empty()) entry["text"] = group.about.text;
    entry["count"] = group.count;
    entry["listed"] = group.listed.size();
  }
  return summary;
}

/// Findings may number millions, so they go straight into a buffer, and the library sees only the
/// strings that need escaping.
class json_writer : public format_writer {
 public:
  json_writer(std::ostream& out, bool in_page) : out_(out), in_page_(in_page) {}

  void add(const file_report& file) override {
    text_.append(std::exchange(started_, true) ? ",\n" : opening).append(dump(summary_of(file))).back() = ',';
    text_ += "\"findings\":[";
    const char* separator = "\n";
    for (const finding_group& group : file.found) {
      std::string common = dump(common_part(group.about));
      common.pop_back();
      for (const finding& each : group.listed) {
        text_.append(std::exchange(separator, ",\n")).append(common);
        add_finding(each);
        if (text_.size() >= 65536) flush();
      }
    }
    text_ += "]}";
    flush();
  }

  void finish() override { out_ << (started_ ? "" : opening) << "\n]}\n"; }

 private:
  static constexpr const char* opening = "{\"version\":1,\"files\":[\n";

  void add_string(std::string_view lead, const std::string& text) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    text_.append(lead);
    if (std::ranges::all_of(text, is_plain))
      text_.append("\"").append(text).append("\"");
    else
      text_.append(dump(text));
  }

  void add_unless_empty(std::string_view lead, const std::string& text) {
    if (!text.empty()) add_string(lead, text);
  }

  void add_number(std::string_view lead, std::uint64_t number) {
    text_.append(lead).append(fmt::format_int(number).c_str());
  }

  void add_finding(const finding& found) {
    if (found.instance) add_number(",\"instance\":", *found.instance);
    add_unless_empty(",\"entity\":", found.entity);
    if (found.at.line != 0) add_number(",\"line\":", found.at.line);
    add_string(",\"message\":", found.message);
    if (found.why != nullptr) add_explanation(*found.why);
    text_ += '}';
  }

  void add_explanation(const explanation& why) {
    add_unless_empty(",\"record\":", why.record);
    const char* lead = ",\"values\":[";
    for (const std::string& fact : why.values) add_string(std::exchange(lead, ","), fact);
    if (!why.values.empty()) text_ += ']';
    add_unless_empty(",\"id\":", why.id);
    if (why.owner == nullptr) return;
    add_number(R"(,"owner":{"instance":)", why.owner->instance);
    add_string(",\"entity\":", why.owner->entity);
    add_unless_empty(",\"name\":", why.owner->name);
    add_unless_empty(",\"id\":", why.owner->id);
    text_ += '}';
  }

  void flush() {
    std::string_view rest = text_;
    for (std::size_t at = 0; in_page_ && (at = rest.find('<')) != std::string_view::npos;
         rest.remove_prefix(at + 1))
      out_ << rest.substr(0, at) << "\\u003c";
    out_ << rest;
    text_.clear();
  }

  std::ostream& out_;
  bool in_page_;
  bool started_ = false;
  std::string text_;
};

}  // namespace

std::unique_ptr<format_writer> make_json_writer(std::ostream& out, bool in_page) {
  return std::make_unique<json_writer>(out, in_page);
}

}  // namespace grp::express
