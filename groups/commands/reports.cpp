#include "groups/commands/reports.hpp"

#include <algorithm>
#include <map>
#include <ostream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace grp::detail {
namespace {

using json = nlohmann::ordered_json;

std::string dump(const json& x) { return x.dump(-1, ' ', false, json::error_handler_t::replace); }

const char* state_of(const node_status& x) {
  return !x.failure.empty() ? "down" : x.jobs > 0 ? "busy" : "idle";
}

std::string doing(const node_status& x) {
  auto text = x.failure;
  for (const auto& [task, rule] : x.activities)
    text += (text.empty() ? "" : "; ") + task + (rule.empty() ? "" : ", rule " + rule);
  // File names are the user's text, and must not steer the terminal.
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return text;
}

double microseconds(std::chrono::nanoseconds time) { return static_cast<double>(time.count()) / 1e3; }

}  // namespace

std::string status_table(const cluster& grid, std::span<const node_status> nodes) {
  std::vector<std::vector<std::string>> rows{
      {"NODE", "SITE", "ADDRESS", "STATE", "THREADS", "LOAD", "MEMORY", "JOBS", "NOW"}};
  for (const auto& x : nodes) {
    const auto& entry = grid.node(x.name);
    auto known = [&](const std::string& text) { return x.failure.empty() ? text : "-"; };
    rows.push_back({x.name, entry.site, fmt::format("{}:{}", entry.host, entry.port), state_of(x),
                    known(std::to_string(x.threads)), known(fmt::format("{:.2f}", x.load)),
                    known(fmt::format("{} MiB", x.memory_bytes >> 20)), known(std::to_string(x.jobs)),
                    doing(x)});
  }
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("{:{}}", row[i], widths[i] + 2);
    text.replace(text.find_last_not_of(' ') + 1, std::string::npos, "\n");
  }
  return text;
}

std::string status_json(const cluster& grid, std::span<const node_status> nodes) {
  auto all = json::array();
  for (const auto& x : nodes) {
    const auto& entry = grid.node(x.name);
    json item{{"name", x.name},
              {"site", entry.site},
              {"address", fmt::format("{}:{}", entry.host, entry.port)},
              {"state", state_of(x)}};
    if (!entry.domain.empty()) item["domain"] = entry.domain;
    if (x.failure.empty()) {
      item.update({{"program", x.program},
                   {"pid", x.pid},
                   {"threads", x.threads},
                   {"load", x.load},
                   {"cpu_seconds", x.cpu_seconds},
                   {"memory_bytes", x.memory_bytes},
                   {"cache_bytes", x.cache_bytes},
                   {"descriptors", x.descriptors},
                   {"jobs", x.jobs},
                   {"running", json::array()}});
    } else {
      item["reason"] = x.failure;
    }
    for (const auto& [task, rule] : x.activities) item["running"].push_back({{"task", task}, {"rule", rule}});
    all.push_back(std::move(item));
  }
  return dump({{"nodes", std::move(all)}}) + '\n';
}

void write_trace(std::ostream& out, std::vector<trace_span> spans) {
  struct process {
    std::size_t id;
    /// When the last span of each thread ends.
    std::vector<std::chrono::nanoseconds> ends;
  };
  std::stable_sort(spans.begin(), spans.end(),
                   [](const trace_span& x, const trace_span& y) { return x.begin < y.begin; });
  std::map<std::string, process> processes;
  const char* separator = "\n";
  auto add = [&](const json& event) { out << std::exchange(separator, ",\n") << dump(event); };
  out << R"({"displayTimeUnit":"ms","traceEvents":[)";
  for (const auto& x : spans) {
    auto [found, is_new] = processes.try_emplace(x.node, process{processes.size() + 1, {}});
    auto& owner = found->second;
    if (is_new) add({{"name", "process_name"}, {"ph", "M"}, {"pid", owner.id}, {"args", {{"name", x.node}}}});
    auto lane = std::find_if(owner.ends.begin(), owner.ends.end(), [&](auto end) { return end <= x.begin; });
    if (lane == owner.ends.end()) lane = owner.ends.emplace(lane);
    *lane = x.end;
    add({{"name", x.text},
         {"cat", x.kind},
         {"ph", "X"},
         {"ts", microseconds(x.begin)},
         {"dur", microseconds(x.end - x.begin)},
         {"pid", owner.id},
         {"tid", lane - owner.ends.begin() + 1}});
  }
  out << "\n]}\n";
}

}  // namespace grp::detail
