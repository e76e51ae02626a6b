#pragma once

// The plain text of every packet. docs/multicast.md tells how they work together.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "grp/multicast/endpoint.hpp"
#include "grp/multicast/status.hpp"
#include "grp/multicast/transport.hpp"
#include "multicast/wire/types.hpp"

namespace grp::multicast::detail {

/// Sender to receiver: an invitation, repeated while the receiver is in no lane.
struct offer_packet {
  member_id member{};
  /// Binds the offer to one receiver, so that it cannot be diverted to another holder of the key.
  endpoint addressee;
  /// Absent when the transport is not multicast.
  std::optional<endpoint> group;
  /// Present when relays use libfabric instead of TCP.
  std::optional<std::string> fabric_provider;
  std::string name;
  /// Absent for a channel.
  std::optional<std::uint64_t> size;
  std::uint32_t timeout_ms = 0;
};

/// What a receiver's host can take.
struct capacity {
  std::uint32_t datagram_size = 0;
  /// The bytes of datagrams that its socket holds before it drops any.
  std::uint32_t socket_bytes = 0;
};

/// What a receiver has to tell the sender, apart from progress.
struct condition {
  bool hears_group = false;
  /// Its lane brings it no further.
  bool stuck = false;
  std::vector<member_id> silent_children;

  friend bool operator==(const condition&, const condition&) = default;
};

/// Receiver to sender: sent when something changes, and repeated until an assignment echoes its serial.
struct report_packet {
  /// Random for each run of the receiver. Its echo proves that the sender is live and not a recording.
  std::uint64_t challenge = 0;
  std::uint32_t serial = 0;
  bool wants_reply = false;
  /// Of the newest assignment that it has.
  std::uint32_t epoch = 0;
  /// The first block that it still needs for itself.
  block_index position = 0;
  capacity limits;
  std::string fabric_address;
  condition state;
  std::optional<status> result;
};

/// Another member, as far as one needs to know it to exchange packets.
struct peer {
  member_id member{};
  /// The epoch in which it entered its lane: a member that left and came back is a different peer.
  std::uint32_t joined = 0;
  endpoint where;
  std::string fabric_address;

  friend bool operator==(const peer&, const peer&) = default;
};

/// Sender to receiver: its whole place in a lane.
struct assignment_packet {
  std::uint64_t challenge = 0;
  std::uint32_t serial = 0;
  /// Rises with each change to this member's place.
  std::uint32_t epoch = 0;
  bool wants_reply = false;
  lane_id lane = lane_id::none;
  block_index floor = 0;
  std::uint32_t shard_size = 0;
  /// Absent when the parent is the sender.
  std::optional<peer> parent;
  std::vector<peer> children;
};

/// Sender to receiver: the session is over for it.
struct close_packet {
  status reason;
};

/// One shard of a block. The length of `bytes` and `block_size` give the number of data shards; higher
/// shard numbers are parity.
struct data_packet {
  block_index block = 0;
  std::uint32_t block_size = 0;
  std::uint8_t shard = 0;
  /// The lane's floor is `block - above_floor`.
  std::uint8_t above_floor = 0;
  /// Receivers acknowledge every 2^stride_log multicast packets.
  std::uint8_t stride_log = 0;
  byte_view bytes;
};

/// The most that a data packet adds to its shard.
inline constexpr std::size_t data_header_size = 15;

/// Fills pauses on the multicast group or a link, and ends a batch of repairs, so that a loss at the end
/// of either comes to light.
struct tick_packet {
  /// Blocks before this one have been multicast whole.
  block_index sent = 0;
  block_index floor = 0;
  /// How long ago a relay last had a sign of life from the sender.
  std::uint32_t sender_quiet_ms = 0;
};

/// The range of a figure over a subtree, and the member that holds the rest back.
struct spread {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  member_id laggard{};

  friend bool operator==(const spread&, const spread&) = default;
};

/// The state of a whole subtree, in constant space.
struct summary {
  /// The sum of `roll_mark` over its members, by which the sender knows that none is missing.
  std::uint32_t roll = 0;
  /// The highest multicast packet number seen.
  spread seen;
  /// The number of blocks unpacked and stored.
  spread consumed;
  /// The worst loss in a member's latest interval, in thousandths.
  std::uint16_t loss = 0;

  friend bool operator==(const summary&, const summary&) = default;
};

struct repair_request {
  block_index block = 0;
  /// Missing data shards, only as many as it takes to decode the block. Empty asks for all.
  std::vector<std::uint8_t> shards;
};

/// Child to parent.
struct ack_packet {
  lane_id lane = lane_id::none;
  /// The highest packet numbers that the child itself has seen. They tell the parent which of its
  /// repairs are still on the way, so that no timer has to guess.
  packet_number group_seen = 0;
  packet_number parent_seen = 0;
  /// The first block at or above the floor that the child does not hold whole.
  block_index needed = 0;
  summary subtree;
  std::vector<repair_request> requests;
};

/// A piece of a best-effort message.
struct loose_packet {
  std::uint64_t serial = 0;
  std::uint32_t size = 0;
  std::uint32_t offset = 0;
  byte_view bytes;
};

using packet = std::variant<offer_packet, report_packet, assignment_packet, close_packet, data_packet,
                            tick_packet, ack_packet, loose_packet>;

/// Replaces the contents of `out`.
void encode(const packet& value, std::vector<std::byte>& out);

/// Returns nothing for malformed input. A `byte_view` in the result points into `bytes`.
std::optional<packet> decode(byte_view bytes);

}  // namespace grp::multicast::detail
