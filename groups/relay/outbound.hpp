#pragma once

#include <map>
#include <optional>
#include <vector>

#include "groups/wire/protocol.hpp"
#include "grp/groups/node.hpp"
#include "grp/multicast/sender.hpp"

namespace grp::detail {

/// The sending half of a relay. Each peer gets an envelope over its link, which keeps the parcel behind
/// the group's earlier unicasts, and answers that it is ready; then one transfer serves them all.
class outbound {
 public:
  /// The sender's threads report to `self` with `(finished_atom, parcel)`.
  outbound(caf::actor_system& system, caf::actor_addr self, const network_options& options);

  void add_peer(const caf::actor& relay);
  void remove_peer(const caf::node_id& peer);

  /// Returns the parcel's id if it waits for peers to be ready.
  std::optional<std::uint64_t> ship(const shipment& cargo);

  /// An empty endpoint means that the peer cannot receive.
  void on_ready(std::uint64_t parcel, const caf::node_id& peer, const std::string& endpoint);

  /// Starts the transfers to the peers that are ready. Returns whether others are still not.
  bool start_transfers(std::uint64_t parcel);

  void on_finished(std::uint64_t parcel);
  void abort(const caf::actor_addr& group, std::uint64_t call);

 private:
  struct destination {
    caf::actor relay;
    std::optional<multicast::endpoint> endpoint = {};
    bool started = false;
  };

  struct outgoing {
    caf::actor_addr group;
    std::uint64_t call = 0;
    multicast::key key;
    /// Empty for each piece that went in the envelope.
    std::vector<bytes> pieces;
    std::map<caf::node_id, destination> destinations = {};
    std::vector<multicast::transfer> transfers = {};
    std::size_t running = 0;
  };

  void transfer(std::uint64_t id, outgoing& parcel, const std::map<multicast::endpoint, caf::actor>& relays);
  void forget_destination(std::uint64_t id, const caf::node_id& peer);
  void start_if_all_ready(std::uint64_t id);
  void retire_if_done(std::uint64_t id);

  caf::actor_system& system_;
  caf::actor_addr self_;
  multicast::address interface_;
  multicast::transport transport_;
  std::map<caf::node_id, caf::actor> peers_;
  std::map<std::uint64_t, outgoing> parcels_;
  std::uint64_t last_parcel_ = 0;
  /// Made for the first transfer.
  std::optional<multicast::sender> sender_;
};

}  // namespace grp::detail
