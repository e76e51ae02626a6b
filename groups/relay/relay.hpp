#pragma once

#include <caf/fwd.hpp>

#include "grp/groups/node.hpp"

namespace grp::detail {

/// Spawns the actor through which a node's groups multicast, and through which its members get the
/// multicasts of other nodes. `(hello_atom, relay, distance)` introduces a peer.
caf::actor spawn_relay(caf::actor_system& system, caf::proxy_registry* proxies,
                       const network_options& options);

}  // namespace grp::detail
