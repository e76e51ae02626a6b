#include "groups/crew/recruiter.hpp"

#include <condition_variable>
#include <set>

#include <caf/scoped_actor.hpp>

#include "groups/link/basp_bridge.hpp"
#include "groups/node/node_state.hpp"
#include "groups/node/workplace_state.hpp"
#include "groups/wire/sending.hpp"

namespace grp::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds first_pause = 250ms;
constexpr std::chrono::milliseconds longest_pause_when_absent = 1s;
/// A node that keeps failing once it has the job, as for want of memory, costs a transfer each time.
constexpr std::chrono::milliseconds longest_pause_when_lost = 30s;

void pause(const std::stop_token& stop, std::chrono::milliseconds time) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_for(lock, stop, time, [] { return false; });
}

std::vector<branch> useful_branches(const cluster& grid, const std::string& gateway, const request& job) {
  auto all = branches_below(grid, job.home, gateway);
  for (auto& way : all)
    std::erase_if(way.nodes, [&](const auto& x) { return !is_wanted(grid.node(x), job); });
  std::erase_if(all, [](const branch& way) { return way.nodes.empty(); });
  return all;
}

}  // namespace

recruiter::recruiter(node& here, const cluster& grid, const std::string& gateway, request job,
                     caf::message arguments, listener tell)
    : here_(here),
      grid_(grid),
      site_(gateway.empty() ? job.home : grid.node(gateway).site),
      job_(std::move(job)),
      arguments_(std::move(arguments)),
      tell_(std::move(tell)) {
  for (const auto& way : useful_branches(grid, gateway, job_)) {
    threads_.emplace_back([this, way](const std::stop_token& stop) { keep_linked(stop, way); });
  }
}

recruiter::~recruiter() {
  for (auto& x : threads_) x.request_stop();
}

std::vector<std::string> recruiter::workers_below(const cluster& grid, const std::string& gateway,
                                                  const request& job) {
  std::vector<std::string> names;
  for (const auto& way : useful_branches(grid, gateway, job))
    names.insert(names.end(), way.nodes.begin(), way.nodes.end());
  return names;
}

void recruiter::keep_linked(const std::stop_token& stop, const branch& way) {
  auto when_absent = first_pause;
  auto when_lost = first_pause;
  while (!stop.stop_requested()) {
    bool was_linked = false;
    auto tell_others = [&](const std::string& reason, std::span<const std::string> told) {
      for (const auto& name : way.nodes) {
        if (std::find(told.begin(), told.end(), name) == told.end()) tell_({name, reason});
      }
    };
    for (const auto& entry : way.entries) {
      try {
        auto reason = work_through(stop, way, entry);
        if (stop.stop_requested()) return;
        was_linked = true;
        tell_({entry, reason});
        tell_others("its gateway " + entry + " was lost", {&entry, 1});
      } catch (const std::runtime_error& error) {
        if (stop.stop_requested()) return;
        tell_({entry, error.what()});
      }
    }
    if (!was_linked) tell_others(no_gateway + way.site + " answers", way.entries);
    auto& time = was_linked ? when_lost : when_absent;
    pause(stop, time);
    time = std::min(2 * time, was_linked ? longest_pause_when_lost : longest_pause_when_absent);
  }
}

std::string recruiter::work_through(const std::stop_token& stop, const branch& way,
                                    const std::string& entry) {
  auto& own = here_.internals();
  auto line = dial(*own.hub, grid_.node(entry), stop);
  std::stop_callback hang_up{stop, [&] { line->close(); }};
  auto job = job_;
  job.as_gateway = !way.site.empty();
  greet(*line, job);
  auto session = join_link(own.system, line);
  if (!session) throw std::runtime_error{"the link closed: " + line->close_reason()};

  caf::scoped_actor self{own.system, true};
  self->monitor(session);
  const auto& place = own.place->internals();
  post(self->address(), session, hello_atom_v, own.agent, own.relay, arguments_, place.tracer(),
       place.job_time());
  std::string reason;
  std::set<caf::node_id> behind;
  bool open = true;
  self->receive_while(open)(
      [&](hello_atom, const caf::actor& its_agent, const caf::actor& its_relay) {
        own.add_peer(entry, its_agent, its_relay,
                     grid_.node(entry).site == site_ ? distance::near : distance::far);
      },
      [&](node_news& news) {
        if (news.node == entry && !job.as_gateway && !news.absence.empty()) reason = news.absence;
        if (!reason.empty()) return line->close();
        std::erase_if(news.members, [](const member& x) { return !x.handle; });
        for (const auto& x : news.members) behind.insert(x.handle.node());
        tell_(std::move(news));
      },
      [&](const caf::down_msg&) { open = false; });
  if (reason.empty()) reason = "it was lost: " + line->close_reason();
  line->close();
  // CAF forgets the node at the other end, but not those that it reached through it.
  for (const auto& lost : behind) post({}, own.agent, lost_atom_v, lost);
  return reason;
}

}  // namespace grp::detail
