#include "apps/grpjob/commands.hpp"

#include <iostream>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

#include "apps/grpjob/signal_watch.hpp"
#include "groups/script/messaging/job.hpp"
#include "groups/script/messaging/worker.hpp"
#include "groups/script/running/steps.hpp"
#include "grp/groups/cli.hpp"
#include "grp/groups/crew.hpp"
#include "grp/groups/workplace.hpp"

namespace grpjob {
namespace {

namespace fs = std::filesystem;
using namespace grp::script;

constexpr const char* plugin_folder_variable = "GRPJOB_PLUGIN_DIR";

fs::path plugin_folder() {
  const char* named = std::getenv(plugin_folder_variable);
  return named != nullptr && *named != '\0' ? named
                                            : fs::read_symlink("/proc/self/exe").parent_path() / "plugins";
}

grp::program this_program() {
  auto result = job_program("grpjob", GRP_VERSION, plugin_folder);
  result.own_options = {{plugin_folder_flag, "DIR", plugin_folder_help, use_plugin_folder}};
  return result;
}

/// On a cluster the plug-ins are those of the nodes, which check the strategies themselves.
script load_checked(const arguments& given) {
  settings values;
  for (const auto& text : given.settings) {
    auto equals = text.find('=');
    if (equals == std::string::npos) throw script_error{"--set takes NAME=VALUE, not " + text};
    values[text.substr(0, equals)] = text.substr(equals + 1);
  }
  auto result = script::load(given.script, values);
  std::optional<catalogue> strategies;
  bool on_cluster = !given.where.cluster_file.empty();
  if (!on_cluster) strategies.emplace(plugin_folder());
  for (auto& x : result.tasks) {
    compile_task(x.steps, strategies ? &*strategies : nullptr);
    if (given.workers > 0) x.workers = given.workers;
    if (!on_cluster) x.domain.clear();
  }
  return result;
}

std::vector<grp::member> find_hosts(grp::node& here, const grp::crew& others) {
  if (others.nodes().empty()) return {*here.spawn(here.name(), host_service)};
  others.wait();
  for (const auto& line : others.warnings()) std::cerr << "grpjob: " << line << '\n';
  auto hosts = others.members();
  if (hosts.empty()) throw std::runtime_error{"no node of the cluster can run the job"};
  return hosts;
}

/// Leaves at once, because the actor system would wait for a strategy that has no checkpoints.
[[noreturn]] void abandon(const char* reason) {
  std::fprintf(stderr, "grpjob: %s\n", reason);
  std::fflush(nullptr);
  std::_Exit(job_failed);
}

}  // namespace

void use_plugin_folder(const std::string& folder) {
  if (!fs::is_directory(folder)) throw std::runtime_error{"there is no plug-in folder " + folder};
  setenv(plugin_folder_variable, fs::absolute(folder).c_str(), 1);
}

std::optional<int> run_node_command(int argc, char** argv) {
  signal_watch::allow_termination();
  return grp::run_cluster_command(this_program(), argc, argv);
}

exit_code check(const arguments& given) {
  auto source = load_checked(given);
  job_files checked{source};
  std::cout << given.script << ": no mistakes found\n";
  return success;
}

exit_code run(const arguments& given) {
  if (grp::is_spare_task(given.where)) return success;
  auto source = load_checked(given);
  job_files files{source};

  signal_watch::reserve_signals();
  caf::actor_system_config config;
  grp::configure(config, this_program(), given.where);
  caf::actor_system system{config};
  grp::node here{system, "local", this_program().offered};
  job running{system};
  std::atomic<bool> has_hosts = false;
  signal_watch watch{[&](bool paused) { running.pause(paused); },
                     [&] { has_hosts ? running.cancel() : abandon("the job was cancelled"); }};
  grp::crew others{here, this_program(), given.where, {host_service}};
  auto hosts = find_hosts(here, others);
  has_hosts = true;
  for (auto& x : source.tasks) {
    if (!x.workers && others.nodes().empty()) x.workers = grp::workplace::of(system)->threads();
  }
  try {
    running.run(source, hosts, files, std::cout);
  } catch (const job_failure& failure) {
    abandon(failure.what());
  }
  return success;
}

}  // namespace grpjob
