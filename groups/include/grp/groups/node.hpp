#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <caf/expected.hpp>
#include <caf/fwd.hpp>

#include "grp/groups/credentials.hpp"
#include "grp/groups/error.hpp"
#include "grp/groups/input.hpp"
#include "grp/groups/member.hpp"
#include "grp/multicast/endpoint.hpp"
#include "grp/multicast/transport.hpp"

namespace grp {

enum class reach {
  /// No other node will be linked. The actor system opens no socket and starts no network thread.
  process,
  network,
};

/// Prepares an actor system for nodes: the library's message types, a scheduler that sleeps instead
/// of polling, and for `reach::network` CAF's I/O module. Reads no file. Change any setting afterwards.
void configure(caf::actor_system_config& config, reach scope);

/// Spawns one actor from constructor arguments, or returns a null handle if they do not fit. An actor
/// that blocks while it computes should be `caf::detached`.
using service = std::function<caf::actor(caf::actor_system&, const caf::message& arguments)>;
using services = std::map<std::string, service>;

struct link_options {
  /// An idle link carries a heartbeat at about twice this interval.
  std::chrono::milliseconds tick{250};
  /// A link that is silent for this long is closed, and the actors behind it count as dead.
  std::chrono::milliseconds silence{2500};
  std::chrono::milliseconds connect_timeout{10'000};
  /// A link is closed when a message finds this many bytes still unsent.
  std::size_t max_backlog = std::size_t{1} << 30;
};

struct network_options {
  credentials identity;
  /// The local address for listening and for multicast. With loopback, no other host is reached.
  multicast::address interface = multicast::address::loopback();
  multicast::transport bulk_transport = multicast::transport::automatic;
  link_options links = {};
};

/// Hosts a program's services, and links its actor system to those of other nodes. Have one for each
/// actor system, and destroy it first. All functions are thread-safe; they block, so call them from
/// outside the scheduler.
class node {
 public:
  node(caf::actor_system& system, std::string name, services offered = {});

  /// Closes all links, and ends the actors of its services and the groups made since it began.
  ~node();

  node(const node&) = delete;
  node& operator=(const node&) = delete;

  const std::string& name() const noexcept;
  caf::actor_system& system() const noexcept;

  /// Allows `listen` and `connect`, once. Needs `reach::network`. Opens no port yet.
  caf::error enable_network(const network_options& options);

  /// Accepts links from nodes with credentials of the same authority. Port 0 takes a free one.
  caf::expected<multicast::endpoint> listen(std::uint16_t port = 0);

  /// Links to the node that listens there, which must prove to be `peer`.
  caf::error connect(const std::string& peer, multicast::endpoint address);

  /// The names of the nodes that are linked now, sorted.
  std::vector<std::string> peers() const;

  /// Starts a service on this node or a peer, and names the member after that node. The actor ends
  /// with its node, or when the link to this one closes.
  caf::expected<member> spawn(const std::string& where, const std::string& service,
                              const caf::message& arguments = {});

  /// Starts a service once on each listed node, or nowhere if one fails. A node's second member is
  /// named `NODE.2`, and so on. The arguments are broadcast, or split by an `input` such as
  /// `grp::scattered(f)`.
  caf::expected<std::vector<member>> spawn_members(const std::vector<std::string>& where,
                                                   const std::string& service,
                                                   const caf::message& arguments = {},
                                                   const input_policy& input = {});

  /// For the library.
  struct state;
  state& internals() const noexcept { return *state_; }

 private:
  std::unique_ptr<state> state_;
};

}  // namespace grp
