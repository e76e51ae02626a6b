#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include <caf/actor.hpp>

#include "grp/groups/node.hpp"

namespace grp::detail {

/// The agents of the linked nodes, by name. The local agent keeps it.
struct peer_table {
  std::mutex mutex;
  std::map<std::string, caf::actor> agents;
};

/// Spawns the actor that stands for a node. It understands:
///
///   (hello_atom, name, agent, relay, distance) -> own relay   records a peer
///   (spawn_atom, service, arguments)           -> actor       ends with the requester's link
///   (trace_atom, tracer, job time)                               sends it this node's activities
caf::actor spawn_agent(caf::actor_system& system, services offered, std::shared_ptr<peer_table> peers);

}  // namespace grp::detail
