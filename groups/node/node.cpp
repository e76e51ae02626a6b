#include "grp/groups/node.hpp"

#include <stdexcept>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>

#include "groups/link/basp_bridge.hpp"
#include "groups/node/node_state.hpp"
#include "groups/node/workplace_state.hpp"
#include "groups/policy/failure.hpp"
#include "groups/relay/relay.hpp"
#include "groups/wire/portable.hpp"
#include "groups/wire/protocol.hpp"
#include "groups/wire/sending.hpp"

namespace grp {
namespace {

/// Asks an agent for an actor. CAF leaves a request unanswered when its link closes, so this watches
/// the agent instead.
caf::expected<caf::actor> ask(caf::actor_system& system, const caf::actor& agent, caf::message question) {
  caf::expected<caf::actor> result = make_error(errc::link_failed, "the link closed");
  caf::scoped_actor self{system, true};
  self->monitor(agent);
  detail::post(self->address(), agent, std::move(question));
  self->receive([&](const caf::actor& answer) { result = answer; }, [&](const caf::error& x) { result = x; },
                [](const caf::down_msg&) {});
  self->demonitor(agent);
  return result;
}

caf::error no_network() { return make_error(errc::link_failed, "the node's network is not enabled"); }

}  // namespace

void configure(caf::actor_system_config& config, reach scope) {
  config.add_message_types<caf::id_block::grp_groups>();
  config.add_message_types<caf::id_block::grp_protocol>();
  config.set("scheduler.policy", caf::atom("sharing"));
  if (scope == reach::network) detail::load_io_module(config);
}

std::shared_ptr<detail::link_hub> node::state::network() {
  std::scoped_lock lock{mutex};
  return hub;
}

void node::state::use_network(std::shared_ptr<detail::link_hub> links, const network_options& options) {
  hub = std::move(links);
  interface = options.interface;
  detail::drop_mail_at_shutdown(system);
  relay = detail::spawn_relay(system, detail::proxies_of(system), options);
  system.registry().put(detail::relay_name, relay);
  // Without its relay, as after a lack of memory, a node would leave multicasts unanswered for ever.
  relay->attach_functor([agent = agent.address()] { detail::end_actor(agent); });
}

caf::actor node::state::agent_of(const std::string& where) const {
  if (where == name) return agent;
  std::scoped_lock lock{peers->mutex};
  auto found = peers->agents.find(where);
  return found != peers->agents.end() ? found->second : caf::actor{};
}

void node::state::add_peer(const std::string& peer, const caf::actor& its_agent, const caf::actor& its_relay,
                           detail::distance where) const {
  ask(system, agent, caf::make_message(detail::hello_atom_v, peer, its_agent, its_relay, where));
}

node::node(caf::actor_system& system, std::string name, services offered)
    : state_(new state{system, std::move(name)}) {
  if (system.registry().get(detail::agent_name))
    throw std::logic_error{"an actor system can have only one node"};
  state_->place = detail::open_workplace(system, state_->name);
  state_->agent = detail::spawn_agent(system, std::move(offered), state_->peers);
  system.registry().put(detail::agent_name, state_->agent);
}

node::~node() {
  detail::close_workplace(system());
  state_->hub.reset();
  system().registry().erase(detail::agent_name);
  system().registry().erase(detail::relay_name);
  detail::end_actor(state_->agent);
  detail::end_actor(state_->relay);
}

const std::string& node::name() const noexcept { return state_->name; }

caf::actor_system& node::system() const noexcept { return state_->system; }

caf::error node::enable_network(const network_options& options) {
  auto refuse = [](const std::string& reason) {
    return make_error(errc::link_failed, "cannot enable the network: " + reason);
  };
  std::scoped_lock lock{state_->mutex};
  if (state_->hub) return refuse("it is enabled already");
  if (!system().has_middleman()) return refuse("the actor system was not configured with reach::network");
  if (options.links.tick.count() <= 0 || options.links.silence < 4 * options.links.tick) {
    return refuse("the silence that closes a link must last at least four ticks");
  }
  try {
    state_->use_network(std::make_shared<detail::link_hub>(options.identity, options.links), options);
  } catch (const std::runtime_error& error) {
    return refuse(std::string{"the credentials are not usable: "} + error.what());
  }
  return {};
}

caf::expected<multicast::endpoint> node::listen(std::uint16_t port) {
  auto hub = state_->network();
  if (hub == nullptr) return no_network();
  multicast::endpoint local{state_->interface, port};
  try {
    local.port = hub->listen(local, [this](std::shared_ptr<detail::link> accepted) {
      detail::serve_link(system(), std::move(accepted), state_->agent);
    });
  } catch (const std::runtime_error& error) {
    return make_error(errc::link_failed, "cannot listen on " + to_string(local) + ": " + error.what());
  }
  return local;
}

caf::error node::connect(const std::string& peer, multicast::endpoint address) {
  auto hub = state_->network();
  if (hub == nullptr) return no_network();
  if (state_->agent_of(peer)) return {};
  auto refuse = [&](const std::string& reason) {
    return make_error(errc::link_failed,
                      "cannot link to " + peer + " at " + to_string(address) + ": " + reason);
  };
  if (peer.empty()) return refuse("the peer has no name");
  std::shared_ptr<detail::link> link;
  try {
    link = hub->connect(peer, address);
  } catch (const std::runtime_error& error) {
    return refuse(error.what());
  }
  auto its_agent = detail::join_link(system(), link);
  if (!its_agent) return refuse(link->close_reason());
  auto its_relay = ask(
      system(), its_agent,
      caf::make_message(detail::hello_atom_v, name(), state_->agent, state_->relay, detail::distance::near));
  if (!its_relay) return refuse(describe(its_relay.error()));
  state_->add_peer(peer, its_agent, *its_relay, detail::distance::near);
  return {};
}

std::vector<std::string> node::peers() const {
  std::vector<std::string> names;
  std::scoped_lock lock{state_->peers->mutex};
  for (const auto& entry : state_->peers->agents) names.push_back(entry.first);
  return names;
}

caf::expected<member> node::spawn(const std::string& where, const std::string& service,
                                  const caf::message& arguments) {
  auto agent = state_->agent_of(where);
  if (!agent) return make_error(errc::link_failed, "no node named " + where + " is linked");
  if (auto error = where == name() ? caf::error{} : detail::check_portable(system(), arguments)) return error;
  auto handle = ask(system(), agent, caf::make_message(caf::spawn_atom_v, service, arguments));
  if (handle) return member{*handle, where};
  auto code = handle.error() == errc::no_service ? errc::no_service : errc::link_failed;
  return make_error(code, "cannot spawn on " + where + ": " + describe(handle.error()));
}

caf::expected<std::vector<member>> node::spawn_members(const std::vector<std::string>& where,
                                                       const std::string& service,
                                                       const caf::message& arguments,
                                                       const input_policy& input) {
  std::vector<caf::message> parts(where.size(), arguments);
  if (input.split) {
    auto split = [&] { parts = input.split(arguments, std::vector<double>(where.size(), 1.0)); };
    if (auto error = detail::guard_policies(split)) return *error;
  }
  if (parts.size() != where.size())
    return make_error(errc::bad_policy, "the arguments need one part for each member");
  std::vector<member> members;
  std::map<std::string, std::size_t> counts;
  for (std::size_t i = 0; i < where.size(); ++i) {
    auto added = spawn(where[i], service, parts[i]);
    if (!added) {
      for (const auto& x : members) detail::end_actor(x.handle);
      return added.error();
    }
    if (auto count = ++counts[where[i]]; count > 1) added->name += '.' + std::to_string(count);
    members.push_back(std::move(*added));
  }
  return members;
}

}  // namespace grp
