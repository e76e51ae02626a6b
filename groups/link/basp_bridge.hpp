#pragma once

// Runs CAF's own protocol, BASP, on links. This is all that knows CAF's I/O module.

#include <memory>

#include <caf/fwd.hpp>

#include "groups/link/link_hub.hpp"

namespace grp::detail {

void load_io_module(caf::actor_system_config& config);

/// CAF leaves the mail in its broker's mailbox when the broker ends, and then waits for ever for a detached
/// actor that some of it refers to. This makes it drop that mail.
void drop_mail_at_shutdown(caf::actor_system& system);

/// Resolves the handles of other nodes' actors. Thread-safe.
caf::proxy_registry* proxies_of(caf::actor_system& system);

/// Serves an accepted link, and offers `published` to its other end.
void serve_link(caf::actor_system& system, std::shared_ptr<link> accepted, const caf::actor& published);

/// Blocks until the other end has offered its actor. Returns a null handle if the link closes first.
caf::actor join_link(caf::actor_system& system, std::shared_ptr<link> connected);

}  // namespace grp::detail
