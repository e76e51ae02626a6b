#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>

#include "groups/wire/protocol.hpp"
#include "grp/groups/node.hpp"
#include "grp/groups/workplace.hpp"
#include "grp/multicast/receiver.hpp"

namespace grp::detail {

/// The receiving half of a relay. It puts each group's parcels into the members' mailboxes in the order
/// of their envelopes. For each member, the group gets either `delivered_atom` or an error.
class inbound {
 public:
  /// The receiver's threads report to `self` with `(piece_atom, key, name, bytes)` and
  /// `(finished_atom, key, name)`.
  inbound(caf::actor_system& system, caf::proxy_registry* proxies, caf::actor_addr self,
          multicast::address interface);

  void on_envelope(const caf::actor_addr& sender, envelope x);
  void on_piece(multicast::key_id key, const std::string& name, bytes piece);
  void on_finished(multicast::key_id key, const std::string& name);
  void on_block(const caf::actor_addr& sender, const link_block& block);

  void abort(const caf::actor_addr& sender, std::uint64_t parcel, const std::string& reason);
  void remove_peer(const caf::actor_addr& sender);

 private:
  struct incoming {
    caf::actor_addr sender;
    envelope cover;
    std::optional<multicast::key_id> key = {};
    std::vector<bytes> pieces = {};
    /// What has come over the link of each piece that is not whole.
    std::map<std::uint32_t, std::string> missing = {};
    /// Transfers that have not finished. This node may repair them for others after it has its copy.
    std::set<std::string> running = {};
    workplace::activity receiving = {};
    /// Delivered or failed.
    bool settled = false;
  };

  void ask_for_pieces(incoming& parcel);
  void accept(incoming& parcel, std::uint32_t piece, bytes content);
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
  std::shared_ptr<workplace> place_;
  /// In the order of their envelopes.
  std::list<incoming> parcels_;
  /// Made for the first transfer.
  std::optional<multicast::receiver> receiver_;
};

}  // namespace grp::detail
