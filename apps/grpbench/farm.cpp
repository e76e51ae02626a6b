#include "apps/grpbench/farm.hpp"

#include <sys/prctl.h>

#include <thread>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>

#include "grp/groups/group.hpp"
#include "grp/groups/local_nodes.hpp"

namespace grp::bench {

struct task {
  std::uint64_t index = 0;
  std::chrono::nanoseconds time{};
  bytes payload;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, task& x) {
  return f(x.index, x.time, x.payload);
}

}  // namespace grp::bench

CAF_BEGIN_TYPE_ID_BLOCK(grp_bench, first_custom_type_id)
CAF_ADD_TYPE_ID(grp_bench, (std::vector<grp::bench::task>))
CAF_ADD_TYPE_ID(grp_bench, (std::vector<std::uint64_t>))
CAF_ADD_ATOM(grp_bench, grp::bench, work_atom, "work")
CAF_ADD_ATOM(grp_bench, grp::bench, rest_atom, "rest")
CAF_END_TYPE_ID_BLOCK(grp_bench)

namespace grp::bench {
namespace {

using clock = std::chrono::steady_clock;

caf::behavior sleeper(double slowdown) {
  prctl(PR_SET_TIMERSLACK, 1);
  // What the kernel adds to one sleep is taken off the next, so that its timers are not counted as the
  // farm's overhead. Time between tasks is never made up.
  auto overslept = std::make_shared<clock::duration>();
  return {
      [=](work_atom, const std::vector<task>& chunk) {
        std::vector<std::uint64_t> results;
        results.reserve(chunk.size());
        for (const auto& x : chunk) {
          auto end = clock::now() + std::chrono::round<clock::duration>(x.time * slowdown) - *overslept;
          std::this_thread::sleep_until(end);
          *overslept = clock::now() - end;
          results.push_back(x.index + x.payload.size());
        }
        return results;
      },
      [=](rest_atom) { *overslept = {}; },
  };
}

services sleeper_service() {
  return {{"sleeper", [](caf::actor_system& system, const caf::message& x) {
             return x.match_elements<double>() ? system.spawn<caf::detached>(sleeper, x.get_as<double>(0))
                                               : nullptr;
           }}};
}

void prepare(caf::actor_system_config& config, reach scope) {
  configure(config, scope);
  config.add_message_types<caf::id_block::grp_bench>();
  config.set("scheduler.max-threads", 1);
}

[[noreturn]] void fail(const caf::error& error) { throw std::runtime_error{describe(error)}; }

std::vector<member> spawn_workers(node& here, local_nodes& children, const farm_setup& setup) {
  auto hosts = children.start(setup.local_nodes);
  if (!hosts) fail(hosts.error());
  if (hosts->empty()) hosts->push_back(here.name());
  std::vector<member> workers;
  for (auto slowdown : setup.slowdowns) {
    auto worker =
        here.spawn((*hosts)[workers.size() % hosts->size()], "sleeper", caf::make_message(slowdown));
    if (!worker) fail(worker.error());
    workers.push_back({worker->handle});
  }
  return workers;
}

milliseconds run_once(caf::actor_system& system, const std::vector<member>& workers,
                      std::vector<task> tasks) {
  auto group = make_group(system, workers, on<rest_atom>(),
                          on<work_atom>().farm<task>().idempotent().gather<std::uint64_t>());
  std::vector<std::uint64_t> expected;
  expected.reserve(tasks.size());
  for (const auto& x : tasks) expected.push_back(x.index + x.payload.size());

  caf::scoped_actor self{system};
  // A worker may still be busy with a hedged task of the last run.
  self->request(group, caf::infinite, rest_atom_v).receive([] {}, fail);
  milliseconds time{};
  auto began = clock::now();
  auto on_results = [&](const std::vector<std::uint64_t>& results) {
    time = clock::now() - began;
    if (results != expected) throw std::runtime_error{"the farm returned wrong results"};
  };
  self->request(group, caf::infinite, work_atom_v, std::move(tasks)).receive(on_results, fail);
  self->send_exit(group, caf::exit_reason::user_shutdown);
  return time;
}

}  // namespace

std::vector<milliseconds> run_farm(const profile& tasks, const farm_setup& setup) {
  caf::actor_system_config config;
  prepare(config, setup.local_nodes > 0 ? reach::network : reach::process);
  caf::actor_system system{config};
  node here{system, "local", sleeper_service()};
  local_nodes children{here, {std::filesystem::read_symlink("/proc/self/exe"), node_command}};
  auto workers = spawn_workers(here, children, setup);

  bytes payload{std::string(tasks.payload_bytes, 'x')};
  std::vector<task> all;
  all.reserve(tasks.tasks.size());
  for (auto time : tasks.tasks) all.push_back({all.size(), time, payload});
  std::vector<milliseconds> times;
  while (times.size() < setup.repeat) times.push_back(run_once(system, workers, all));
  return times;
}

int run_node() {
  caf::actor_system_config config;
  prepare(config, reach::network);
  return run_local_node(config, sleeper_service());
}

}  // namespace grp::bench
