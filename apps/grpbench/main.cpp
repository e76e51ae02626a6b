#include <cstdio>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "apps/grpbench/report.hpp"
#include "grp/groups/cli.hpp"

namespace grp::bench {
namespace {

constexpr auto examples = R"(Examples:
  grpbench farm --workers 64 --tasks 6400 --mean-ms 10
  grpbench farm --workers 8 --tasks 500 --mean-ms 5 --profile heavy-tailed --save tail.txt
  grpbench farm --workers 8 --replay tail.txt --local-nodes 4 --repeat 5 --format json)";

struct farm_arguments {
  std::size_t workers = 0;
  double slow_worker = 1;
  farm_setup setup;
  recipe how;
  std::string kind;
  double mean_ms = 0;
  std::optional<double> stddev_ms;
  std::string save_to;
  std::string replay;
  std::string format = "table";
};

const std::map<std::string, shape> shapes{{"equal", shape::equal},
                                          {"normal", shape::normal},
                                          {"growing", shape::growing},
                                          {"heavy-tailed", shape::heavy_tailed}};

/// Unlike `CLI::Range`, this refuses NaN.
CLI::Validator between(double low, double high) {
  auto check = [=](const std::string& text) {
    return text.find_first_of("nN") == std::string::npos ? CLI::Range(low, high)(text)
                                                         : text + " is not a number";
  };
  return {check, ""};
}

void add_options(CLI::App& command, farm_arguments& x) {
  auto longest = milliseconds{profile::max_duration}.count();
  command.add_option("--workers", x.workers, "Workers, each with a thread")
      ->required()
      ->check(CLI::Range(1, 4096));
  auto* tasks = command.add_option("--tasks", x.how.tasks, "Tasks")
                    ->check(CLI::Range(std::size_t{1}, profile::max_tasks));
  auto* mean =
      command.add_option("--mean-ms", x.mean_ms, "A task's mean time")->check(between(0.001, longest));
  auto* stddev =
      command.add_option("--stddev-ms", x.stddev_ms, "Its standard deviation")->check(between(0, longest));
  auto* kind = command.add_option("--profile", x.kind, "By default equal, or normal with --stddev-ms")
                   ->check(CLI::IsMember(shapes));
  auto* payload = command.add_option("--payload-bytes", x.how.payload_bytes, "Sent with each task")
                      ->check(CLI::Range(std::size_t{0}, profile::max_payload_bytes));
  auto* seed = command.add_option("--seed", x.how.seed, "Of the profile")->capture_default_str();
  command.add_option("--save", x.save_to, "Write the profile to a new file");
  command.add_option("--replay", x.replay, "Run a saved profile")
      ->excludes(tasks, mean, stddev, kind, payload, seed);
  command.add_option("--slow-worker", x.slow_worker, "Make one worker this many times as slow")
      ->check(between(1, 1000));
  add_placement_options(command, x.setup.where);
  command.add_option("--repeat", x.setup.repeat, "Runs; the median is reported too")
      ->check(CLI::Range(1, 10'000));
  command.add_option("--format", x.format, "Of the report")->check(CLI::IsMember({"table", "text", "json"}));
}

profile make_profile(farm_arguments& x) {
  if (!x.replay.empty()) return load(x.replay);
  if (x.how.tasks == 0 || x.mean_ms == 0) throw std::runtime_error{"give --tasks and --mean-ms, or --replay"};
  x.how.kind = !x.kind.empty() ? shapes.at(x.kind) : x.stddev_ms ? shape::normal : shape::equal;
  if (x.stddev_ms && (x.how.kind == shape::equal || x.how.kind == shape::growing)) {
    throw std::runtime_error{"--stddev-ms applies only to the profiles normal and heavy-tailed"};
  }
  x.how.mean = milliseconds{x.mean_ms};
  if (x.stddev_ms) x.how.stddev = milliseconds{*x.stddev_ms};
  return generate(x.how);
}

void farm(farm_arguments& x) {
  auto tasks = make_profile(x);
  if (!x.save_to.empty()) save(tasks, x.save_to);
  x.setup.slowdowns.assign(x.workers, 1);
  x.setup.slowdowns.front() = x.slow_worker;
  auto report = (x.format == "json" ? json_report : table_report)(tasks, run_farm(tasks, x.setup));
  if (std::fputs(report.c_str(), stdout) == EOF || std::fflush(stdout) != 0) {
    throw std::runtime_error{"cannot write the report"};
  }
}

int run(int argc, char** argv) {
  if (auto status = run_node_command(argc, argv)) return *status;
  CLI::App app{"Measures a farm's overhead with tasks that only sleep.", "grpbench"};
  app.require_subcommand(1)->footer(examples);
  farm_arguments arguments;
  add_options(*app.add_subcommand("farm", "Run a profile of tasks, and compare with the ideal schedule"),
              arguments);
  list_cluster_commands(app);
  try {
    app.parse(argc, argv);
    if (!is_spare_task(arguments.setup.where)) farm(arguments);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "grpbench: %s\n", error.what());
    return 2;
  }
}

}  // namespace
}  // namespace grp::bench

int main(int argc, char** argv) { return grp::bench::run(argc, argv); }
