#pragma once

#include <mutex>

#include "groups/link/link_hub.hpp"
#include "groups/node/agent.hpp"
#include "groups/wire/protocol.hpp"
#include "grp/groups/workplace.hpp"

namespace grp {

struct node::state {
  caf::actor_system& system;
  std::string name;
  std::shared_ptr<workplace> place = {};
  std::shared_ptr<detail::peer_table> peers = std::make_shared<detail::peer_table>();
  caf::actor agent = {};

  /// Guards the members below, which are set once.
  std::mutex mutex = {};
  std::shared_ptr<detail::link_hub> hub = {};
  caf::actor relay = {};
  multicast::address interface = {};

  /// Null until the network is enabled.
  std::shared_ptr<detail::link_hub> network();

  /// Enables the network with a hub that other nodes of this process may share.
  void use_network(std::shared_ptr<detail::link_hub> links, const network_options& options);

  /// Null if there is no such node.
  caf::actor agent_of(const std::string& where) const;

  /// Returns once multicasts can go to that peer.
  void add_peer(const std::string& peer, const caf::actor& its_agent, const caf::actor& its_relay,
                detail::distance where) const;
};

}  // namespace grp
