#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "groups/wire/protocol.hpp"
#include "grp/groups/node.hpp"
#include "grp/groups/workplace.hpp"
#include "grp/multicast/sender.hpp"

namespace grp::detail {

/// The sending half of a relay. Each peer gets an envelope over its link, which keeps the parcel behind
/// the group's earlier unicasts, and answers with the pieces that it lacks. One transfer for each large
/// piece serves the near peers. All else, and whatever a transfer fails to deliver, goes over the links.
class outbound {
 public:
  /// The sender's threads report to `self` with `(finished_atom, parcel)` and
  /// `(missed_atom, parcel, piece, node_id, reason)`.
  outbound(caf::actor_system& system, caf::actor_addr self, const network_options& options);

  void add_peer(const caf::actor& relay, distance where);
  void remove_peer(const caf::node_id& peer);

  /// Returns the parcel's id if it waits for peers to be ready.
  std::optional<std::uint64_t> ship(const shipment& cargo);

  void on_wishes(const caf::node_id& peer, const wish_list& wishes);
  void on_block_taken(std::uint64_t parcel, const caf::node_id& peer);
  void on_missed(std::uint64_t parcel, std::uint32_t piece, const caf::node_id& peer,
                 const std::string& reason);

  /// Starts the transfers to the peers that are ready. Returns whether others are still not.
  bool start_transfers(std::uint64_t parcel);

  void on_finished(std::uint64_t parcel);
  void abort(const caf::actor_addr& group, call_id call);

 private:
  struct destination {
    caf::actor relay;
    distance where = distance::near;
    bool answered = false;
    std::optional<multicast::endpoint> endpoint = {};
    /// The pieces that it lacks, and that are not on their way yet.
    std::vector<std::uint32_t> wanted = {};
    /// The pieces to send over the link, and how much of the first is sent.
    std::deque<std::uint32_t> queue = {};
    std::size_t offset = 0;
    std::size_t blocks_in_flight = 0;
    /// Why a transfer missed it.
    std::string detour = {};
  };

  struct outgoing {
    caf::actor_addr group;
    call_id call{};
    multicast::key key;
    std::vector<bytes> pieces;
    workplace::activity sending;
    bool farmed = false;
    std::map<caf::node_id, destination> destinations = {};
    std::vector<multicast::transfer> transfers = {};
    std::size_t running = 0;
  };

  /// Null if the parcel is over, or is not for that peer.
  destination* find(std::uint64_t id, const caf::node_id& peer);
  /// Returns false if the transfer could not begin.
  bool transfer(std::uint64_t id, std::uint32_t piece, const std::vector<destination*>& receivers);
  void send_blocks(std::uint64_t id, destination& to);
  void forget_destination(std::uint64_t id, const caf::node_id& peer);
  void start_if_all_ready(std::uint64_t id);
  void retire_if_done(std::uint64_t id);

  caf::actor_system& system_;
  caf::actor_addr self_;
  multicast::address interface_;
  multicast::transport transport_;
  std::shared_ptr<workplace> place_;
  std::map<caf::node_id, destination> peers_;
  std::map<std::uint64_t, outgoing> parcels_;
  std::uint64_t last_parcel_ = 0;
  /// Made for the first transfer.
  std::optional<multicast::sender> sender_;
};

}  // namespace grp::detail
