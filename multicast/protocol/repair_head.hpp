#pragma once

#include "multicast/blocks/block_store.hpp"
#include "multicast/protocol/timing.hpp"
#include "multicast/wire/secure_wire.hpp"

namespace grp::multicast::detail {

/// A member's share of `summary::roll`. It depends on the epoch, so an acknowledgement from before a
/// change to the tree does not add up.
std::uint32_t roll_mark(member_id member, std::uint32_t epoch);

/// Says whether a link may take another frame now; the sender's rate cap is one.
class send_gate {
 public:
  virtual ~send_gate() = default;
  virtual bool is_open(agenda& plan) = 0;
};

/// What a parent does for its children, whether it is the sender or a receiver: it sums up their
/// acknowledgements, and serves them from its store, with repairs in the multicast lane and with the
/// whole stream in a relay lane.
class repair_head {
 public:
  repair_head(secure_wire& wire, const block_store& store, patience limits)
      : wire_(wire), store_(store), limits_(limits) {}

  /// Children that stay in the same lane keep their state.
  void set_children(lane_id lane, const std::vector<peer>& children, time_point now);

  /// Notes an acknowledgement. Returns false if it is not from a child in this lane.
  bool on_ack(member_id from, const ack_packet& ack, time_point now);

  /// Answers the requests of a child's acknowledgement by unicast, one batch for each round trip.
  void repair(member_id to, std::span<const repair_request> requests, std::size_t shard_size);

  /// Streams the store to each child. `sender_quiet` is how long ago the sender was known to be alive.
  void relay(agenda& plan, duration sender_quiet, send_gate* gate = nullptr);

  /// Whether a child has been relayed all the blocks before `index`.
  bool relayed_up_to(block_index index) const;

  /// Combines the children's summaries with the parent's own. Returns nothing if there are neither.
  /// `window` is about how many multicast packets are in flight.
  std::optional<summary> sum_up(std::optional<summary> own, time_point now, packet_number window = 0) const;

  std::vector<member_id> silent_children(time_point now) const;

 private:
  struct child {
    peer who;
    time_point heard;
    /// From its latest acknowledgement.
    std::optional<summary> subtree{};
    block_index needed = 0;
    packet_number echo = 0;
    /// The last packet sent to it that it has yet to echo before it is served again.
    packet_number awaited = 0;

    // In a relay lane.
    bool streaming = false;
    block_index next_block = 0;
    std::size_t next_shard = 0;
    time_point last_frame{};
    time_point sender_known_alive{};
    time_point last_progress{};
    time_point retry_at{};
  };

  child* find(member_id member);
  void relay_to(child& to, agenda& plan, duration sender_quiet, send_gate* gate);
  void reset_link(child& to, agenda& plan);

  secure_wire& wire_;
  const block_store& store_;
  patience limits_;
  lane_id lane_ = lane_id::none;
  std::vector<child> children_;
};

}  // namespace grp::multicast::detail
