#pragma once

// What groups, relays and nodes say to each other.

#include <cstdint>
#include <string>
#include <vector>

#include <caf/actor_addr.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/message.hpp>

#include "grp/groups/messages.hpp"

namespace grp::detail {

/// A group's order to the relay of its node: deliver each message as a request from the group.
struct shipment {
  caf::actor group;
  std::uint64_t call = 0;
  std::vector<caf::actor> members;
  std::vector<std::uint64_t> requests;
  std::vector<caf::message> messages;
};

/// Tells a relay, over the link, which of its node's members a parcel is for and how to read it.
struct envelope {
  /// Unique for the sending relay.
  std::uint64_t parcel = 0;
  caf::actor group;
  std::vector<caf::actor> members;
  std::vector<std::uint64_t> requests;
  std::vector<std::vector<std::uint64_t>> contents;
  /// Empty for each piece that comes by multicast.
  std::vector<bytes> pieces;
  /// Serves this parcel's transfers only, so that no other node can read them. Empty if there are none.
  std::string key;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, envelope& x) {
  return f(x.parcel, x.group, x.members, x.requests, x.contents, x.pieces, x.key);
}

/// The names under which a node registers its actors with its actor system.
inline constexpr auto agent_name = caf::atom("grp_agent");
inline constexpr auto relay_name = caf::atom("grp_relay");

}  // namespace grp::detail

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(grp::detail::shipment)

CAF_BEGIN_TYPE_ID_BLOCK(grp_protocol, id_block::grp_groups::end)

CAF_ADD_TYPE_ID(grp_protocol, (grp::detail::envelope))

// Group to subgroup: (withdraw_atom, request). The subgroup cancels that call.
CAF_ADD_ATOM(grp_protocol, grp::detail, withdraw_atom, "grp_wdraw")
// Group to subgroup: (parent_atom). Subscribes to views without handles, provisional ones included.
CAF_ADD_ATOM(grp_protocol, grp::detail, parent_atom, "grp_parent")
// Relay to group: (delivered_atom, request). The message is in the member's mailbox.
CAF_ADD_ATOM(grp_protocol, grp::detail, delivered_atom, "grp_dlvrd")
// Group to relay: (abort_atom, call). Relay to relay: (abort_atom, parcel, reason).
CAF_ADD_ATOM(grp_protocol, grp::detail, abort_atom, "grp_abort")
// Relay to relay: (ready_atom, parcel, endpoint). The receiver there has the parcel's key.
CAF_ADD_ATOM(grp_protocol, grp::detail, ready_atom, "grp_ready")
// The threads of the multicast library to their relay.
CAF_ADD_ATOM(grp_protocol, grp::detail, piece_atom, "grp_piece")
CAF_ADD_ATOM(grp_protocol, grp::detail, finished_atom, "grp_finish")
// Agent to agent: (lost_atom, node_id). The sender no longer has a route to that node.
CAF_ADD_ATOM(grp_protocol, grp::detail, lost_atom, "grp_lost")
// Introduces a peer; see agent.hpp and relay.hpp.
CAF_ADD_ATOM(grp_protocol, grp::detail, hello_atom, "grp_hello")

CAF_END_TYPE_ID_BLOCK(grp_protocol)
