#pragma once

#include <map>
#include <optional>
#include <set>

#include "groups/wire/protocol.hpp"
#include "grp/groups/node.hpp"
#include "grp/multicast/receiver.hpp"
#include "grp/multicast/sender.hpp"

namespace grp::detail {

/// The part of a relay that multicasts with best effort. It keeps a channel to each set of peers that it
/// is asked to serve, and sends a shipment on it as one message that is never repaired.
class datagrams {
 public:
  /// What has not arrived after this long counts as dropped.
  static constexpr std::chrono::seconds patience{1};

  /// The threads of the multicast library report to `self` with `(channel_atom, channel, bool is_open)`
  /// and `(datagram_atom, key, bytes)`.
  datagrams(caf::actor_system& system, caf::proxy_registry* proxies, caf::actor_addr self,
            const network_options& options);

  /// Only peers of this site can be served.
  void add_peer(const caf::actor& relay);
  void remove_peer(const caf::node_id& peer);

  // -- sending --

  /// Returns the number to `expire`; nothing if the shipment must go another way, because it is large or
  /// its channel is not open yet.
  std::optional<std::uint64_t> send(const shipment& cargo);

  void on_accepted(const caf::node_id& peer, std::uint64_t channel, const std::string& endpoint);
  void on_channel_state(std::uint64_t channel, bool is_open);
  void on_arrived(const caf::node_id& peer, std::uint64_t number);
  void expire(std::uint64_t number);

  // -- receiving --

  /// An empty key withdraws the channel.
  void on_offer(const caf::actor_addr& sender, std::uint64_t channel, const std::string& key);
  void on_datagram(multicast::key_id key, const bytes& content);

 private:
  struct lane {
    std::set<caf::node_id> peers;
    multicast::key key = multicast::key::generate();
    std::map<caf::node_id, multicast::endpoint> endpoints = {};
    std::optional<multicast::channel> channel = {};
    bool is_open = false;
  };

  struct unconfirmed {
    caf::actor group;
    std::multimap<caf::node_id, std::uint64_t> requests;
  };

  struct origin {
    caf::actor_addr sender;
    std::uint64_t channel = 0;
  };

  /// Null until it is open.
  lane* lane_to(const std::set<caf::node_id>& peers);
  void close(std::uint64_t channel);
  void forget_origins(const std::function<bool(const origin&)>& is_gone);

  caf::actor_system& system_;
  caf::proxy_registry* proxies_;
  caf::actor_addr self_;
  multicast::address interface_;
  multicast::transport transport_;
  std::map<caf::node_id, caf::actor> peers_;
  std::map<std::uint64_t, lane> lanes_;
  std::map<std::uint64_t, unconfirmed> unconfirmed_;
  std::uint64_t last_number_ = 0;
  std::map<multicast::key_id, origin> origins_;
  /// Each is made when it is first needed.
  std::optional<multicast::sender> sender_;
  std::optional<multicast::receiver> receiver_;
};

}  // namespace grp::detail
