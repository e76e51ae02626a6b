#include "groups/node/agent.hpp"

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/proxy_registry.hpp>

#include "groups/link/basp_bridge.hpp"
#include "groups/node/workplace_state.hpp"
#include "groups/wire/protocol.hpp"

namespace grp::detail {
namespace {

class agent final : public caf::event_based_actor {
 public:
  agent(caf::actor_config& config, services offered, std::shared_ptr<peer_table> peers)
      : event_based_actor(config), services_(std::move(offered)), peers_(std::move(peers)) {}

  const char* name() const override { return "grp.agent"; }

  caf::behavior make_behavior() override {
    set_down_handler([this](scheduled_actor*, caf::down_msg& x) { on_down(x.source); });
    return {
        [this](hello_atom, const std::string& peer, const caf::actor& its_agent, const caf::actor& its_relay,
               distance where) {
          auto relay = system().registry().get<caf::actor>(relay_name);
          if (!its_agent || !its_relay) return relay;
          send(relay, hello_atom_v, its_relay, where);
          monitor(its_agent);
          std::scoped_lock lock{peers_->mutex};
          peers_->agents[peer] = its_agent;
          return relay;
        },
        [this](caf::spawn_atom, const std::string& service, const caf::message& arguments) {
          return start(service, arguments);
        },
        [this](trace_atom, const caf::actor& tracer, caf::timespan job_time) {
          workplace::of(system())->internals().trace_to(tracer, job_time);
        },
        [this](lost_atom, const caf::node_id& lost) { on_route_lost(lost); },
    };
  }

  void on_exit() override {
    for (const auto& x : std::exchange(hosted_, {})) send_exit(x.handle, caf::exit_reason::user_shutdown);
    std::scoped_lock lock{peers_->mutex};
    peers_->agents.clear();
  }

 private:
  struct hosted_actor {
    caf::actor handle;
    caf::node_id requester;
  };

  caf::expected<caf::actor> start(const std::string& service, const caf::message& arguments) {
    auto found = services_.find(service);
    if (found == services_.end()) return make_error(errc::no_service, "it has no service named " + service);
    caf::actor handle;
    try {
      handle = found->second(system(), arguments);
    } catch (const std::exception& exception) {
      return make_error(errc::no_service, service + " did not start: " + exception.what());
    }
    if (!handle) return make_error(errc::no_service, service + " does not take these arguments");
    monitor(handle);
    hosted_.push_back({handle, current_sender() ? current_sender()->node() : node()});
    return handle;
  }

  void on_down(const caf::actor_addr& source) {
    std::unique_lock lock{peers_->mutex};
    bool was_peer = std::erase_if(peers_->agents, [&](const auto& x) { return x.second == source; }) > 0;
    lock.unlock();
    if (was_peer) tell_peers(source.node());
    std::erase_if(hosted_, [&](const hosted_actor& x) {
      bool orphaned = was_peer && x.requester == source.node();
      if (orphaned) send_exit(x.handle, caf::exit_reason::user_shutdown);
      return orphaned || x.handle == source;
    });
  }

  /// CAF forwards messages between nodes that share a peer, but tells neither when the other is lost.
  void on_route_lost(const caf::node_id& lost) {
    auto* proxies = proxies_of(system());
    if (lost == node() || proxies->count_proxies(lost) == 0 || is_peer(lost)) return;
    proxies->erase(lost);
    tell_peers(lost);
  }

  bool is_peer(const caf::node_id& other) {
    std::scoped_lock lock{peers_->mutex};
    const auto& all = peers_->agents;
    return std::any_of(all.begin(), all.end(), [&](const auto& x) { return x.second.node() == other; });
  }

  void tell_peers(const caf::node_id& lost) {
    std::scoped_lock lock{peers_->mutex};
    for (const auto& entry : peers_->agents) send(entry.second, lost_atom_v, lost);
  }

  services services_;
  std::shared_ptr<peer_table> peers_;
  std::vector<hosted_actor> hosted_;
};

}  // namespace

caf::actor spawn_agent(caf::actor_system& system, services offered, std::shared_ptr<peer_table> peers) {
  return system.spawn<agent>(std::move(offered), std::move(peers));
}

}  // namespace grp::detail
