#include <nlohmann/json.hpp>

#include <ostream>
#include <utility>

#include "express/report/formats.hpp"

namespace grp::express {
namespace {

using json = nlohmann::ordered_json;

/// A path may be any bytes.
std::string dump(const json& item) { return item.dump(-1, ' ', false, json::error_handler_t::replace); }

json summary_of(const file_report& file) {
  json summary{{"path", file.path},
               {"schema", file.schema},
               {"schema_file", file.schema_file},
               {"nearest_match", file.nearest_match},
               {"instances", file.instances},
               {"verdict", name_of(file.result())}};
  if (!file.failure.empty()) summary["failure"] = file.failure;
  for (const severity level : {severity::error, severity::warning, severity::not_evaluated})
    summary["counts"][std::string(name_of(level))] = file.count(level);
  json& rules = summary["rules"] = json::array();
  for (const finding_group& group : file.found) {
    json& entry = rules.emplace_back(json{{"kind", name_of(group.about.kind)}});
    if (!group.about.rule.empty()) entry["rule"] = group.about.rule;
    if (!group.about.text.empty()) entry["text"] = group.about.text;
    entry["count"] = group.count;
  }
  return summary;
}

/// Overwrites a member in place, which allocates nothing for a run of similar findings.
void set(json& item, const char* key, const std::string& text) { item[key].get_ref<std::string&>() = text; }

}  // namespace

// Findings are written one at a time, as there may be millions.
void write_json(std::ostream& out, const file_report& file) {
  std::string opening = dump(summary_of(file));
  opening.back() = ',';
  out << opening << "\"findings\":[";
  const char* separator = "\n";
  for (const finding_group& group : file.found) {
    json item;
    std::array<bool, 3> members{};
    for (const finding& each : group.listed) {
      const std::array needed{each.instance.has_value(), !each.entity.empty(), each.at.line != 0};
      if (item.is_null() || needed != members) {
        members = needed;
        item = {{"severity", name_of(group.about.level())}, {"kind", name_of(group.about.kind)}};
        if (!group.about.rule.empty()) item["rule"] = group.about.rule;
        if (each.instance) item["instance"] = 0;
        if (!each.entity.empty()) item["entity"] = "";
        if (each.at.line != 0) item["line"] = 0;
        item["message"] = "";
      }
      if (each.instance) item["instance"] = *each.instance;
      if (!each.entity.empty()) set(item, "entity", each.entity);
      if (each.at.line != 0) item["line"] = each.at.line;
      set(item, "message", each.message);
      out << std::exchange(separator, ",\n") << dump(item);
    }
  }
  out << "]}";
}

}  // namespace grp::express
