#pragma once

#include <list>
#include <optional>

#include "groups/wire/protocol.hpp"
#include "grp/groups/node.hpp"
#include "grp/multicast/receiver.hpp"

namespace grp::detail {

/// The receiving half of a relay. It puts each group's parcels into the members' mailboxes in the order
/// of their envelopes. For each member, the group gets either `delivered_atom` or an error.
class inbound {
 public:
  /// The receiver's threads report to `self` with `(piece_atom, key, name, bytes)` and
  /// `(finished_atom, key, failure)`.
  inbound(caf::actor_system& system, caf::proxy_registry* proxies, caf::actor_addr self,
          multicast::address interface);

  void on_envelope(const caf::actor_addr& sender, envelope x);
  void on_piece(multicast::key_id key, const std::string& name, bytes piece);

  /// `failure` is empty if the transfer succeeded.
  void on_finished(multicast::key_id key, const std::string& failure);

  void abort(const caf::actor_addr& sender, std::uint64_t parcel, const std::string& reason);
  void remove_peer(const caf::actor_addr& sender);

 private:
  struct incoming {
    caf::actor_addr sender;
    envelope cover;
    std::optional<multicast::key_id> key = {};
    std::size_t missing = 0;
    /// Transfers that have not finished. This node may repair them for others after it has its copy.
    std::size_t running = 0;
    /// Delivered or failed.
    bool settled = false;
  };

  void start_receiver();
  incoming* find(multicast::key_id key);
  void fail(incoming& parcel, const std::string& reason);
  void refuse(incoming& parcel, const caf::error& error);
  void deliver(incoming& parcel);
  void advance();

  caf::actor_system& system_;
  caf::proxy_registry* proxies_;
  caf::actor_addr self_;
  multicast::address interface_;
  /// In the order of their envelopes.
  std::list<incoming> parcels_;
  /// Made for the first transfer.
  std::optional<multicast::receiver> receiver_;
};

}  // namespace grp::detail
