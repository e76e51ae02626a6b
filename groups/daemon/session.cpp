#include "groups/daemon/session.hpp"

#include <future>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>

#include "groups/crew/muster.hpp"
#include "groups/crew/recruiter.hpp"
#include "groups/link/basp_bridge.hpp"
#include "groups/node/node_state.hpp"
#include "groups/node/workplace_state.hpp"
#include "grp/groups/group.hpp"

namespace grp::detail {
namespace {

/// A gateway waits this long for its site to be complete, so that one multicast serves it all.
constexpr std::chrono::milliseconds site_patience{500};

class session {
 public:
  session(node_context& host, node& here, const link& parent, const request& job)
      : host_(host), here_(here), parent_(parent), job_(job), self_(here.system(), true) {}

  caf::actor handle() const { return caf::actor_cast<caf::actor>(self_); }

  /// Returns when the link has closed.
  void run() {
    bool open = true;
    self_->receive_while(open)(
        [&](hello_atom, const caf::actor& agent, const caf::actor& relay, const caf::message& arguments,
            const caf::actor& tracer, caf::timespan job_time) {
          if (boss_ || !agent || !relay) return;
          boss_ = caf::actor_cast<caf::actor>(self_->current_sender());
          auto& own = here_.internals();
          own.place->internals().trace_to(tracer, job_time);
          own.place->internals().report_to(boss_);
          own.add_peer(parent_.peer().name, agent, relay, job_.as_gateway ? distance::far : distance::near);
          post({}, boss_, hello_atom_v, own.agent, own.relay);
          begin(arguments);
        },
        [&](const node_news& news) { pass_on(news); }, [&](caf::tick_atom) { announce_site(); },
        [&](const caf::down_msg& x) {
          std::erase_if(own_, [&](const member& y) { return y.handle == x.source; });
          if (own_.empty() && !subgroup_)
            post({}, boss_, node_news{name(), "its work failed: " + describe(x.reason)});
        },
        [&](caf::close_atom) { open = false; });
  }

 private:
  const std::string& name() const { return host_.entry.name; }

  void begin(const caf::message& arguments) {
    node_news own{name(), {}};
    if (is_wanted(host_.entry, job_)) {
      std::vector where(member_count(job_.members_per_node, host_.threads), name());
      auto started = here_.spawn_members(where, job_.service, arguments);
      if (started)
        own_ = std::move(*started);
      else
        own.absence = describe(started.error());
    } else if (!job_.as_gateway) {
      own.absence = "its own cluster file puts it in another domain";
    }
    describe_members(own_, host_.entry, host_.threads);
    for (const auto& x : own_) self_->monitor(x.handle);
    own.members = own_;
    if (job_.as_gateway) open_gateway(arguments);
    pass_on(own);
  }

  void open_gateway(const caf::message& arguments) {
    if (auto rules = host_.software.site_rules.find(job_.service); rules != host_.software.site_rules.end()) {
      subgroup_ = make_group(here_.system(), {}, rules->second);
      site_.emplace(recruiter::workers_below(host_.grid, name(), job_));
      self_->delayed_anon_send(handle(), site_patience, caf::tick_atom_v);
    }
    below_.emplace(here_, host_.grid, name(), job_, arguments,
                   [self = self_->address()](node_news news) { post({}, self, std::move(news)); });
  }

  void pass_on(node_news news) {
    if (!site_) return post({}, boss_, std::move(news));
    site_->hear(news);
    news.members.clear();
    if (news.node != name()) post({}, boss_, std::move(news));
    if (overdue_ || site_->wait({})) announce_site();
  }

  /// A subgroup joins once it has a member, since an empty one would fail the job's first broadcast.
  void announce_site() {
    overdue_ = true;
    if (!site_ || announced_ || site_->members().empty()) return;
    announced_ = true;
    site_->supply(subgroup_);
    member whole{.handle = subgroup_, .name = name(), .labels = {host_.entry.site}, .is_group = true};
    post({}, boss_, node_news{name(), {}, {whole}});
  }

  node_context& host_;
  node& here_;
  const link& parent_;
  const request& job_;
  caf::scoped_actor self_;
  /// The recruiter at the other end of the link.
  caf::actor boss_;
  std::vector<member> own_;

  // -- of a gateway --

  caf::actor subgroup_;
  std::optional<muster> site_;
  bool overdue_ = false;
  bool announced_ = false;
  std::optional<recruiter> below_;
};

}  // namespace

void run_session(node_context& host, const std::shared_ptr<link>& parent, const request& job,
                 const std::function<void(std::shared_ptr<workplace>)>& on_begun) {
  caf::actor_system_config config;
  configure(config, reach::network);
  if (host.software.prepare) host.software.prepare(config);
  caf::actor_system system{config};
  node here{system, host.entry.name, host.software.offered};
  auto& place = here.internals().place->internals();
  place.threads = host.threads;
  place.memory_limit = host.entry.memory_limit;
  place.cache = &host.cache;
  place.client = job.client;
  on_begun(here.internals().place);
  here.internals().use_network(host.hub,
                               {{}, parent->local_address(), host.grid.site(host.entry.site).transport});

  session work{host, here, *parent, job};
  // The callback holds an actor, so it must have run before the actor system ends.
  auto told = std::make_shared<std::promise<void>>();
  parent->on_close([stop = place.stop, self = work.handle(), told]() mutable {
    stop.request_stop();
    post({}, std::exchange(self, {}), caf::close_atom_v);
    told->set_value();
  });
  write_answer(*parent, {});
  serve_link(system, parent, work.handle());
  std::exception_ptr failure;
  try {
    work.run();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  parent->close();
  told->get_future().wait();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace grp::detail
