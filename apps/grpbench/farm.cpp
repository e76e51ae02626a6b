#include "apps/grpbench/farm.hpp"

#include <sys/prctl.h>

#include <iostream>
#include <set>
#include <thread>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>

#include "grp/groups/crew.hpp"
#include "grp/groups/group.hpp"
#include "grp/groups/workplace.hpp"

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

caf::behavior sleeper(const std::shared_ptr<workplace>& place) {
  prctl(PR_SET_TIMERSLACK, 1);
  // What the kernel adds to one sleep is taken off the next, so that its timers are not counted as the
  // farm's overhead. Time between tasks is never made up.
  auto overslept = std::make_shared<clock::duration>();
  auto slowdown = std::make_shared<double>(1);
  return {
      [=](caf::put_atom, double factor) { *slowdown = factor; },
      [=](work_atom, const std::vector<task>& chunk) {
        auto shown = place->begin("task", "sleeping");
        std::vector<std::uint64_t> results;
        results.reserve(chunk.size());
        for (const auto& x : chunk) {
          auto end = clock::now() + std::chrono::round<clock::duration>(x.time * *slowdown) - *overslept;
          std::this_thread::sleep_until(end);
          *overslept = clock::now() - end;
          results.push_back(x.index + x.payload.size());
        }
        return results;
      },
      [=](rest_atom) { *overslept = {}; },
  };
}

caf::actor spawn_sleeper(caf::actor_system& system, const caf::message&) {
  return system.spawn<caf::detached>(sleeper, workplace::of(system));
}

void prepare(caf::actor_system_config& config) {
  config.add_message_types<caf::id_block::grp_bench>();
  config.set("scheduler.max-threads", 1);
}

const program grpbench{"grpbench", GRP_VERSION, prepare, {{"sleeper", spawn_sleeper}}};

[[noreturn]] void fail(const caf::error& error) { throw std::runtime_error{describe(error)}; }

/// Takes them from the nodes in turn. There are fewer than wanted if nodes are absent.
std::vector<member> choose_workers(node& here, const crew& others, const farm_setup& setup) {
  auto wanted = setup.slowdowns.size();
  if (setup.where.is_alone()) {
    auto workers = here.spawn_members(std::vector(wanted, here.name()), "sleeper");
    return workers ? *workers : throw std::runtime_error{describe(workers.error())};
  }
  others.wait();
  for (const auto& line : others.warnings()) std::cerr << "grpbench: " << line << '\n';
  std::map<caf::node_id, std::size_t> counts;
  std::multimap<std::size_t, caf::actor> by_turn;
  for (const auto& x : others.members()) by_turn.emplace(counts[x.handle.node()]++, x.handle);
  if (by_turn.empty()) throw std::runtime_error{"no node is available"};
  std::vector<member> workers;
  for (auto next = by_turn.begin(); next != by_turn.end() && workers.size() < wanted; ++next)
    workers.push_back({next->second});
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

farm_result run_farm(const profile& tasks, const farm_setup& setup) {
  caf::actor_system_config config;
  configure(config, grpbench, setup.where);
  caf::actor_system system{config};
  node here{system, "local", grpbench.offered};
  crew others{here,
              grpbench,
              setup.where,
              {.service = "sleeper", .total_members = static_cast<std::uint32_t>(setup.slowdowns.size())}};
  auto workers = choose_workers(here, others, setup);
  std::set<caf::node_id> hosts;
  for (const auto& x : workers) hosts.insert(x.handle.node());
  hosts.erase(system.node());
  farm_result result{setup.slowdowns, hosts.size(), setup.where.local_nodes > 0};
  result.slowdowns.resize(workers.size());
  for (std::size_t i = 0; i < workers.size(); ++i)
    caf::anon_send(workers[i].handle, caf::put_atom_v, setup.slowdowns[i]);

  bytes payload{std::string(tasks.payload_bytes, 'x')};
  std::vector<task> all;
  all.reserve(tasks.tasks.size());
  for (auto time : tasks.tasks) all.push_back({all.size(), time, payload});
  while (result.runs.size() < setup.repeat) result.runs.push_back(run_once(system, workers, all));
  return result;
}

std::optional<int> run_node_command(int argc, char** argv) {
  return run_cluster_command(grpbench, argc, argv);
}

}  // namespace grp::bench
