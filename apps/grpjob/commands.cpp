#include "apps/grpjob/commands.hpp"

#include <iostream>
#include <thread>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

#include "apps/grpjob/signal_watch.hpp"
#include "groups/script/actors/job.hpp"
#include "groups/script/actors/worker.hpp"
#include "groups/script/running/steps.hpp"
#include "grp/groups/local_nodes.hpp"

namespace grpjob {
namespace {

namespace fs = std::filesystem;
using namespace grp::script;

fs::path program() { return fs::read_symlink("/proc/self/exe"); }

fs::path plugin_folder(const arguments& given) {
  return given.plugin_folder.empty() ? program().parent_path() / "plugins"
                                     : fs::absolute(given.plugin_folder);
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
  if (given.cluster_file.empty()) strategies.emplace(plugin_folder(given));
  for (auto& x : result.tasks) {
    compile_task(x.steps, strategies ? &*strategies : nullptr);
    if (given.workers > 0) x.workers = given.workers;
    if (given.local_nodes == 0 && !x.workers) x.workers = std::max(std::thread::hardware_concurrency(), 1U);
    x.domain.clear();
  }
  return result;
}

}  // namespace

exit_code check(const arguments& given) {
  auto source = load_checked(given);
  job_files checked{source};
  std::cout << given.script << ": no mistakes found\n";
  return success;
}

exit_code run(const arguments& given) {
  signal_watch::reserve_signals();
  auto source = load_checked(given);
  job_files files{source};

  caf::actor_system_config config;
  configure_jobs(config, given.local_nodes > 0 ? grp::reach::network : grp::reach::process);
  caf::actor_system system{config};
  grp::node client{system, "local", job_services(plugin_folder(given))};
  grp::local_nodes children{client, {program(), "local-node", plugin_folder(given)}};
  auto nodes = children.start(given.local_nodes);
  if (!nodes) throw std::runtime_error{grp::describe(nodes.error())};
  if (nodes->empty()) nodes->push_back(client.name());
  auto hosts = client.spawn_members(*nodes, host_service);
  if (!hosts) throw std::runtime_error{grp::describe(hosts.error())};
  job running{system, *hosts};
  signal_watch watch{[&](bool paused) { running.pause(paused); }, [&] { running.cancel(); }};
  try {
    running.run(source, files, std::cout);
    return success;
  } catch (const job_failure& failure) {
    std::cerr << "grpjob: " << failure.what() << '\n';
    // The actor system would wait for a strategy that has no checkpoints.
    std::fflush(nullptr);
    std::_Exit(job_failed);
  }
}

exit_code serve_parent(const arguments& given) {
  signal_watch::leave_to_parent();
  caf::actor_system_config config;
  configure_jobs(config, grp::reach::network);
  grp::run_local_node(config, job_services(plugin_folder(given)));
  return could_not_start;
}

}  // namespace grpjob
