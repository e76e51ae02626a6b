#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "apps/grpvalidate/commands.hpp"

namespace grp::cli {
namespace {

using timings = std::vector<std::pair<std::string, std::chrono::nanoseconds>>;

double milliseconds(std::chrono::nanoseconds time) {
  return std::round(static_cast<double>(time.count()) / 1e3) / 1e3;
}

timings most_expensive(const express::rule_costs& rules) {
  timings ranked(rules.begin(), rules.end());
  std::sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  ranked.resize(std::min<std::size_t>(ranked.size(), 10));
  return ranked;
}

std::string as_text(const actors::run_stats& stats) {
  std::string text;
  const auto add_times = [&](std::string_view heading, const timings& times) {
    text += fmt::format("{}\n", heading);
    for (const auto& [name, time] : times) text += fmt::format("{:12.1f} ms  {}\n", milliseconds(time), name);
  };
  add_times("Phases, wall time:", stats.phases);
  add_times("Most expensive rules, time of all threads:", most_expensive(stats.rules));
  text += "Nodes:\n";
  std::vector<actors::node_stats> nodes{stats.local};
  nodes.insert(nodes.end(), stats.remote.begin(), stats.remote.end());
  for (const actors::node_stats& node : nodes)
    text += fmt::format("{:>12}: {} tasks done, {} reassigned\n", node.name, node.tasks_done,
                        node.tasks_reassigned);
  return text;
}

std::string as_json(const actors::run_stats& stats) {
  using json = nlohmann::ordered_json;
  const auto of_node = [](const actors::node_stats& node) {
    return json{
        {"name", node.name}, {"tasks_done", node.tasks_done}, {"tasks_reassigned", node.tasks_reassigned}};
  };
  json result{{"phases_ms", json::object()},
              {"rules", json::array()},
              {"local", of_node(stats.local)},
              {"nodes", json::array()}};
  for (const auto& [name, time] : stats.phases) result["phases_ms"][name] = milliseconds(time);
  for (const auto& [name, time] : most_expensive(stats.rules))
    result["rules"].push_back({{"rule", name}, {"ms", milliseconds(time)}});
  for (const actors::node_stats& node : stats.remote) result["nodes"].push_back(of_node(node));
  return result.dump() + "\n";
}

}  // namespace

std::string format_stats(const actors::run_stats& stats, bool json) {
  return as_text(stats) + (json ? as_json(stats) : "");
}

}  // namespace grp::cli
