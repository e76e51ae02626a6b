#include "apps/grpbench/report.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace grp::bench {
namespace {

struct yardstick {
  yardstick(const profile& tasks, const farm_result& result)
      : serial(serial_time(tasks)), ideal(ideal_time(tasks, result.slowdowns)) {}

  double speedup(milliseconds wall) const { return serial / wall; }
  double overhead_percent(milliseconds wall) const { return (wall / ideal - 1) * 100; }

  milliseconds serial;
  milliseconds ideal;
};

milliseconds median(std::vector<milliseconds> runs) {
  std::sort(runs.begin(), runs.end());
  return (runs[(runs.size() - 1) / 2] + runs[runs.size() / 2]) / 2;
}

}  // namespace

std::string table_report(const profile& tasks, const farm_result& result) {
  yardstick against{tasks, result};
  auto text = fmt::format(
      "{} tasks, {:.1f} ms in all, on {} workers in {}\n\n", tasks.tasks.size(), against.serial.count(),
      result.slowdowns.size(),
      result.nodes == 0 ? "one process"
                        : fmt::format("{} {}nodes", result.nodes, result.on_local_nodes ? "local " : ""));
  text += fmt::format("{:<8}{:>12}{:>10}{:>10}\n", "run", "wall ms", "speed-up", "overhead");
  auto row = [&](const std::string& label, milliseconds wall) {
    text += fmt::format("{:<8}{:>12.2f}{:>10.2f}{:>9.2f}%\n", label, wall.count(), against.speedup(wall),
                        against.overhead_percent(wall));
  };
  for (std::size_t i = 0; i < result.runs.size(); ++i) row(std::to_string(i + 1), result.runs[i]);
  row("median", median(result.runs));
  row("ideal", against.ideal);
  return text;
}

std::string json_report(const profile& tasks, const farm_result& result) {
  yardstick against{tasks, result};
  auto figures = [&](milliseconds wall) {
    return nlohmann::ordered_json{{"wall_ms", wall.count()},
                                  {"speedup", against.speedup(wall)},
                                  {"overhead_percent", against.overhead_percent(wall)}};
  };
  nlohmann::ordered_json report{{"workers", result.slowdowns.size()},
                                {"nodes", result.nodes},
                                {"tasks", tasks.tasks.size()},
                                {"payload_bytes", tasks.payload_bytes},
                                {"serial_ms", against.serial.count()},
                                {"ideal_ms", against.ideal.count()},
                                {"ideal_speedup", against.speedup(against.ideal)}};
  report.update(figures(median(result.runs)));
  for (auto wall : result.runs) report["runs"].push_back(figures(wall));
  return report.dump() + '\n';
}

}  // namespace grp::bench
