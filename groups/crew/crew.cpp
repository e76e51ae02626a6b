#include "grp/groups/crew.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>

#include "groups/commands/reports.hpp"
#include "groups/crew/muster.hpp"
#include "groups/crew/recruiter.hpp"
#include "groups/daemon/process.hpp"
#include "groups/daemon/session.hpp"
#include "groups/launch/own_commands.hpp"
#include "groups/launch/slurm.hpp"
#include "groups/node/node_state.hpp"
#include "groups/node/workplace_state.hpp"
#include "groups/wire/portable.hpp"
#include "grp/groups/local_nodes.hpp"

namespace grp {
namespace {

using span_list = std::shared_ptr<std::vector<detail::trace_span>>;

constexpr std::size_t max_spans = 1'000'000;
/// A shorter job does not complain of nodes that are still linking.
constexpr std::chrono::milliseconds answer_patience{400};
/// For a gateway that has just frozen.
constexpr std::chrono::seconds stats_patience{1};

void check(const caf::error& error) {
  if (error) throw cluster_error{describe(error)};
}

template <class T>
T value_of(caf::expected<T> result) {
  if (!result) check(result.error());
  return std::move(*result);
}

std::uint32_t per_node(const crew_options& options, std::size_t nodes) {
  return options.total_members > 0 ? (options.total_members + nodes - 1) / nodes : options.members_per_node;
}

/// Collects spans. `get_atom` puts a copy of them into `taken`.
caf::behavior tracer(const span_list& taken) {
  auto all = std::make_shared<std::vector<detail::trace_span>>();
  return {
      [all](const detail::trace_span& x) {
        if (all->size() < max_spans) all->push_back(x);
      },
      [all, taken](caf::get_atom) { *taken = *all; },
  };
}

/// Empty if the group does not answer.
std::vector<member_stats> stats_below(caf::scoped_actor& self, const caf::actor& group) {
  auto patience = group.node() == self->node() ? std::chrono::hours{1} : stats_patience;
  std::vector<member_stats> result;
  view current;
  auto ignore = [](const caf::error&) {};
  self->request(group, patience, stats_atom_v)
      .receive([&](std::vector<member_stats>& x) { result.swap(x); }, ignore);
  if (result.empty()) return result;
  self->request(group, patience, view_atom_v).receive([&](view& x) { current = std::move(x); }, ignore);
  for (const auto& x : current.members) {
    if (!x.is_group || !x.handle) continue;
    auto inner = stats_below(self, x.handle);
    if (inner.empty()) continue;
    for (auto& y : result) {
      if (y.present && y.name == x.name) y.tasks_done = 0;
    }
    result.insert(result.end(), inner.begin(), inner.end());
  }
  return result;
}

}  // namespace

void configure(caf::actor_system_config& config, const program& self, const placement& where) {
  configure(config, where.is_alone() ? reach::process : reach::network);
  if (self.prepare) self.prepare(config);
}

int detail::run_local_node(const program& self) {
  caf::actor_system_config config;
  configure(config, self, {.local_nodes = 1});
  return grp::run_local_node(config, self.offered);
}

struct crew::state {
  node& here;
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  caf::actor tracer = {};
  span_list spans = std::make_shared<span_list::element_type>();
  std::mutex spans_mutex = {};
  std::optional<local_nodes> children = {};
  std::optional<detail::slurm_nodes> allocation = {};
  cluster grid = {};
  std::optional<detail::muster> roll = {};
  std::optional<detail::recruiter> links = {};

  workplace::state& place() const { return here.internals().place->internals(); }

  void start_local_nodes(std::size_t count, const crew_options& options) {
    children.emplace(here, std::vector<std::string>{detail::own_program(), detail::local_node_command});
    auto names = value_of(children->start(count));
    roll.emplace(names);
    for (const auto& name : names) {
      if (tracer)
        detail::post({}, here.internals().agent_of(name), detail::trace_atom_v, tracer, place().job_time());
      std::vector where(detail::member_count(per_node(options, count), place().threads), name);
      auto members = value_of(here.spawn_members(where, options.service, options.arguments));
      detail::describe_members(members, {name, {}}, place().threads);
      roll->hear({name, {}, std::move(members)});
    }
  }

  void recruit(detail::request job, const crew_options& options) {
    check(detail::check_portable(here.system(), options.arguments));
    std::vector<std::string> names;
    for (const auto& x : grid.nodes) {
      if (is_wanted(x, job)) names.push_back(x.name);
    }
    if (!job.domain.empty() && names.empty())
      throw cluster_error{grid.file.string() + ": domain '" + grid.domain(job.domain).name +
                          "' has no nodes"};
    roll.emplace(names);
    if (names.empty()) return;
    detail::raise_descriptor_limit();
    job.members_per_node = per_node(options, names.size());
    check(here.enable_network({grid.client_credentials(), detail::interface_at(grid, job.home),
                               grid.site(job.home).transport, detail::cluster_links}));
    links.emplace(here, grid, "", job, options.arguments,
                  [this](const detail::node_news& x) { roll->hear(x); });
  }
};

crew::crew(node& here, const program& self, const placement& where, const crew_options& options)
    : state_(new state{here}) {
  if (options.trace) {
    state_->tracer = here.system().spawn<caf::hidden>(tracer, state_->spans);
    state_->place().trace_to(state_->tracer, state_->place().job_time());
  }
  if (where.is_alone()) {
    state_->roll.emplace(std::vector<std::string>{});
  } else if (where.local_nodes > 0) {
    state_->start_local_nodes(where.local_nodes, options);
  } else {
    state_->grid = where.slurm ? state_->allocation.emplace().grid() : cluster::load(where.cluster_file);
    state_->recruit({.kind = detail::request::purpose::job,
                     .home = detail::home_site(state_->grid),
                     .program = detail::signature_of(self),
                     .domain = where.domain,
                     .service = options.service},
                    options);
  }
}

crew::~crew() {
  state_->place().trace_to({}, {});
  detail::end_actor(state_->tracer);
}

bool crew::wait(std::chrono::milliseconds patience) const { return state_->roll->wait(patience); }

std::vector<member> crew::members() const { return state_->roll->members(); }

void crew::supply(const caf::actor& group) { state_->roll->supply(group); }

std::vector<crew_node> crew::nodes() const { return state_->roll->nodes(); }

std::vector<std::string> crew::warnings() const {
  std::vector<std::string> lines;
  bool is_overdue = std::chrono::steady_clock::now() - state_->began > answer_patience;
  for (const auto& x : nodes()) {
    if (is_overdue && x.state == crew_node::presence::awaited)
      lines.push_back("node " + x.name + " has not answered");
    if (x.absence.empty()) continue;
    bool is_back = x.state == crew_node::presence::present;
    lines.push_back("node " + x.name + (is_back ? " was absent for a time: " : " is absent: ") + x.absence);
  }
  if (auto reason = state_->place().detour(); !reason.empty())
    lines.push_back("the site's transport failed, so each node's link carried the data: " + reason);
  return lines;
}

std::vector<member_stats> crew::stats(const caf::actor& group) const {
  caf::scoped_actor self{state_->here.system(), true};
  std::vector<member_stats> sums;
  for (const auto& x : stats_below(self, group)) {
    auto sum = std::find_if(sums.begin(), sums.end(), [&](const auto& y) { return y.name == x.name; });
    if (sum == sums.end()) sum = sums.insert(sum, {.name = x.name, .present = false});
    sum->tasks_done += x.tasks_done;
    sum->tasks_reassigned += x.tasks_reassigned;
    sum->tasks_hedged += x.tasks_hedged;
    sum->present |= x.present;
  }
  return sums;
}

void crew::write_trace(std::ostream& out) const {
  std::scoped_lock lock{state_->spans_mutex};
  if (state_->tracer) {
    caf::scoped_actor self{state_->here.system(), true};
    self->request(state_->tracer, caf::infinite, caf::get_atom_v).receive([] {}, check);
  }
  detail::write_trace(out, std::exchange(*state_->spans, {}));
}

}  // namespace grp
