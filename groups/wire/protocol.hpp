#pragma once

// What groups, relays and nodes say to each other.

#include <cstdint>
#include <string>
#include <vector>

#include <caf/actor_addr.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/message.hpp>

#include "groups/call/ids.hpp"
#include "groups/wire/trace_span.hpp"
#include "grp/groups/messages.hpp"

namespace grp::detail {

/// Whether a peer is at this node's site. A far one is sent everything over its link.
enum class distance : std::uint8_t { near, far };

/// A group's order to the relay of its node: deliver each message as a request from the group.
struct shipment {
  struct item {
    caf::actor member;
    std::uint64_t request = 0;
    caf::message message;
  };

  caf::actor group;
  call_id call{};
  std::vector<item> items = {};
  bool reliable = true;
  bool farmed = false;
};

/// One piece of a parcel.
struct piece_label {
  std::uint64_t size = 0;
  digest content{};
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, piece_label& x) {
  return f(x.size, x.content);
}

/// One message in a parcel.
struct addressee {
  caf::actor member;
  std::uint64_t request = 0;
  /// See `parcel::contents`.
  std::vector<std::uint64_t> contents;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, addressee& x) {
  return f(x.member, x.request, x.contents);
}

/// Tells a relay, over the link, which of its node's members a parcel is for and how to read it.
struct envelope {
  /// Unique for the sending relay.
  std::uint64_t parcel = 0;
  caf::actor group;
  std::vector<addressee> addressees = {};
  /// Piece 0, if it is small.
  bytes enclosed = {};
  /// Of all pieces. Empty if nothing follows the envelope.
  std::vector<piece_label> labels = {};
  /// Serves this parcel's transfers only, so that no other node can read them. Empty if there are none.
  std::string key = {};
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, envelope& x) {
  return f(x.parcel, x.group, x.addressees, x.enclosed, x.labels, x.key);
}

/// A relay's answer to an envelope with labels.
struct wish_list {
  std::uint64_t parcel = 0;
  /// The pieces that its node does not have.
  std::vector<std::uint32_t> pieces;
  /// Where a receiver has the parcel's key. If empty, all must come over the link.
  std::string endpoint;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, wish_list& x) {
  return f(x.parcel, x.pieces, x.endpoint);
}

/// The next part of a piece that goes over the link, compressed with LZ4.
struct link_block {
  static constexpr std::size_t max_size = std::size_t{256} << 10;

  std::uint64_t parcel = 0;
  std::uint32_t piece = 0;
  bytes packed;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, link_block& x) {
  return f(x.parcel, x.piece, x.packed);
}

/// Tells the way up a job's tree that a node has joined, with these members, or why it has not.
struct node_news {
  std::string node;
  /// Empty if it has joined.
  std::string absence;
  std::vector<member> members = {};
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, node_news& x) {
  return f(x.node, x.absence, x.members);
}

/// The names under which a node registers its actors with its actor system.
inline constexpr auto agent_name = caf::atom("grp_agent");
inline constexpr auto relay_name = caf::atom("grp_relay");

}  // namespace grp::detail

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(grp::detail::call_id)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(grp::detail::shipment)

CAF_BEGIN_TYPE_ID_BLOCK(grp_protocol, id_block::grp_groups::end)

CAF_ADD_TYPE_ID(grp_protocol, (grp::detail::distance))
CAF_ADD_TYPE_ID(grp_protocol, (grp::detail::envelope))
CAF_ADD_TYPE_ID(grp_protocol, (grp::detail::wish_list))
CAF_ADD_TYPE_ID(grp_protocol, (grp::detail::link_block))
CAF_ADD_TYPE_ID(grp_protocol, (grp::detail::trace_span))
CAF_ADD_TYPE_ID(grp_protocol, (grp::detail::node_news))

// Group to subgroup: (withdraw_atom, request). The subgroup cancels that call.
CAF_ADD_ATOM(grp_protocol, grp::detail, withdraw_atom, "grp_wdraw")
// Group to subgroup: (parent_atom). Subscribes to views without handles, provisional ones included.
CAF_ADD_ATOM(grp_protocol, grp::detail, parent_atom, "grp_parent")
// Relay to group: (delivered_atom, request). The message is in the member's mailbox.
CAF_ADD_ATOM(grp_protocol, grp::detail, delivered_atom, "grp_dlvrd")
// Group to relay: (abort_atom, call). Relay to relay: (abort_atom, parcel, reason).
CAF_ADD_ATOM(grp_protocol, grp::detail, abort_atom, "grp_abort")
// Relay to relay: (taken_atom, parcel). It has taken one more block of that parcel.
CAF_ADD_ATOM(grp_protocol, grp::detail, taken_atom, "grp_taken")
// The threads of the multicast library to their relay.
CAF_ADD_ATOM(grp_protocol, grp::detail, piece_atom, "grp_piece")
CAF_ADD_ATOM(grp_protocol, grp::detail, finished_atom, "grp_finish")
CAF_ADD_ATOM(grp_protocol, grp::detail, missed_atom, "grp_missed")
// Best effort, relay to relay: (channel_atom, channel, key) offers a channel, (accept_atom, channel,
// endpoint) accepts it, and (datagram_atom, number) confirms a message. To itself: (expired_atom, number).
CAF_ADD_ATOM(grp_protocol, grp::detail, channel_atom, "grp_chan")
CAF_ADD_ATOM(grp_protocol, grp::detail, accept_atom, "grp_accept")
CAF_ADD_ATOM(grp_protocol, grp::detail, datagram_atom, "grp_dgram")
CAF_ADD_ATOM(grp_protocol, grp::detail, expired_atom, "grp_expire")
// To an agent: (trace_atom, tracer, time since the job began).
CAF_ADD_ATOM(grp_protocol, grp::detail, trace_atom, "grp_trace")
// Agent to agent: (lost_atom, node_id). The sender no longer has a route to that node.
CAF_ADD_ATOM(grp_protocol, grp::detail, lost_atom, "grp_lost")
// Introduces a peer; see agent.hpp and relay.hpp.
CAF_ADD_ATOM(grp_protocol, grp::detail, hello_atom, "grp_hello")

CAF_END_TYPE_ID_BLOCK(grp_protocol)
