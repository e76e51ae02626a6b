#include <grp/express/baseline.hpp>

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "express/support/text.hpp"

namespace grp::express {
namespace {

using nlohmann::json;

/// Leaves out what a new export changes: the numbers after `#` and `line`, and spaces outside strings.
void append_without_numbers(std::string& out, std::string_view text) {
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    in_string = in_string != (text[i] == '\'');
    if (text[i] != ' ' || in_string) out += text[i];
    if ((text[i] == '#' && !in_string) || text.substr(0, i + 1).ends_with("line "))
      while (i + 1 < text.size() && is_digit(text[i + 1])) ++i;
  }
}

/// The parts of a finding that identify it, as a report spells them.
struct spelling {
  std::string_view level, kind, rule, entity, message, id, owner_id, record;

  std::string identity() const {
    std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n", level, kind, rule, entity, id);
    append_without_numbers(key, message);
    if (!id.empty() || kind == name_of(finding_kind::header)) return key;  // A header has the time in it.
    key.append("\n").append(owner_id).append("\n");
    // Whether and where a record is cut depends on the lengths of the numbers in it.
    constexpr std::size_t surely_shown = 40;
    const std::size_t start = key.size();
    append_without_numbers(key, record.substr(std::min(record.find('('), record.size())));
    key.resize(std::min(key.size(), start + surely_shown));
    return key;
  }
};

std::string identity_of(const json& found) {
  const auto text = [](const json& object, const char* key) {
    const auto member = object.find(key);
    return member == object.end() ? std::string_view() : member->get_ref<const std::string&>();
  };
  return spelling{text(found, "severity"),
                  text(found, "kind"),
                  text(found, "rule"),
                  text(found, "entity"),
                  text(found, "message"),
                  text(found, "id"),
                  found.contains("owner") ? text(found["owner"], "id") : "",
                  text(found, "record")}
      .identity();
}

std::string identity_of(const topic& about, const finding& found) {
  spelling parts{
      name_of(about.level()), name_of(about.kind), about.rule, found.entity, found.message, {}, {}, {}};
  if (found.why != nullptr) {
    parts.id = found.why->id;
    parts.record = found.why->record;
    if (found.why->owner != nullptr) parts.owner_id = found.why->owner->id;
  }
  return parts.identity();
}

}  // namespace

baseline::baseline(const source& report) {
  earlier_file next;
  std::uint64_t listed = 0;
  // Each finding and each file is taken as soon as it is parsed, as there may be millions.
  const auto take = [&](int depth, json::parse_event_t event, json& parsed) {
    if (depth > 8)
      throw input_error(fmt::format("the baseline {} is nested too deeply to be a report", report.name()));
    if (event != json::parse_event_t::object_end) return true;
    if (depth == 4 && parsed.contains("message")) {
      next.findings[identity_of(parsed)].push_back(parsed.value("instance", std::uint64_t{0}));
      ++listed;
      return false;
    }
    if (depth != 2) return true;
    std::uint64_t counted = 0;
    for (const json& count : parsed.at("counts")) counted += count.get<std::uint64_t>();
    next.path = parsed.at("path").get<std::string>();
    next.nearest_match = parsed.value("nearest_match", false);
    if (counted > listed)
      throw input_error(fmt::format(
          "the baseline {} lists only {} of the {} findings of {}; write it with --max-findings 0",
          report.name(), listed, counted, printable(next.path, 4096)));
    files_.push_back(std::exchange(next, {}));
    listed = 0;
    return false;
  };
  std::string problem = "its version is not 1";
  try {
    const json rest = json::parse(report.text(), take);
    if (rest.at("version") == 1 && rest.at("files").is_array()) return;
  } catch (const json::exception& error) {
    problem = printable(error.what(), 200);
  }
  throw input_error(
      fmt::format("the baseline {} is not a report of --format json in UTF-8: {}", report.name(), problem));
}

const baseline::earlier_file* baseline::find(const std::string& path, bool alone) const {
  const std::filesystem::path wanted = std::filesystem::path(path).lexically_normal();
  std::vector<const earlier_file*> namesakes;
  for (const earlier_file& each : files_) {
    const std::filesystem::path earlier = std::filesystem::path(each.path).lexically_normal();
    if (earlier == wanted) return &each;
    if (earlier.filename() == wanted.filename() || (alone && files_.size() == 1)) namesakes.push_back(&each);
  }
  return namesakes.size() == 1 ? namesakes[0] : nullptr;
}

void baseline::compare(file_report& file, bool alone, finding_limit limit) const {
  static const earlier_file absent;
  const earlier_file* match = find(file.path, alone);
  const earlier_file& earlier = match != nullptr ? *match : absent;
  file.compared = true;
  file.nearest_match_known = earlier.nearest_match;
  findings result;
  for (finding_group& group : file.found) {
    std::unordered_map<std::string, std::vector<std::size_t>> alike;
    for (std::size_t i = 0; i < group.listed.size(); ++i)
      alike[identity_of(group.about, group.listed[i])].push_back(i);
    std::vector<bool> known(group.listed.size());
    for (auto& entry : alike) {
      const auto before = earlier.findings.find(entry.first);
      if (before == earlier.findings.end()) continue;
      // Where there are more alike than before, those that have kept their number are the old ones.
      std::vector<std::uint64_t> names = before->second;
      std::sort(names.begin(), names.end());
      std::stable_partition(entry.second.begin(), entry.second.end(), [&](std::size_t i) {
        return std::binary_search(names.begin(), names.end(), group.listed[i].instance.value_or(0));
      });
      for (std::size_t i = 0; i < std::min(entry.second.size(), names.size()); ++i)
        known[entry.second[i]] = true;
    }
    for (const bool is_known : {false, true}) {
      finding_group part{group.about, is_known ? 0 : group.count - group.listed.size(), {}};
      part.about.known = is_known;
      for (std::size_t i = 0; i < known.size(); ++i)
        if (known[i] == is_known) part.listed.push_back(std::move(group.listed[i]));
      if ((part.count += part.listed.size()) > 0) result.push_back(std::move(part));
    }
  }
  trim(result, limit);
  file.found = std::move(result);
}

}  // namespace grp::express
