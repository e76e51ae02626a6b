#pragma once

#include "multicast/protocol/block_io.hpp"
#include "multicast/protocol/repair_head.hpp"
#include "multicast/protocol/straggler_watch.hpp"
#include "multicast/protocol/tree.hpp"

namespace grp::multicast::detail {

/// What the lanes of one sender have in common.
struct lane_context {
  secure_wire& wire;
  block_source& source;
  send_gate& gate;
  patience limits;
};

/// The sender's end of a lane: a set of receivers that move through the payload together, at most
/// `block_span` blocks ahead of the slowest.
class lane {
 public:
  lane(lane_id id, const lane_context& context, std::size_t fan_out, block_index start);
  virtual ~lane() = default;

  lane_id id() const { return id_; }
  block_index floor() const { return store_.floor(); }
  /// The first block that has not been taken from the source.
  block_index end() const { return store_.needed(); }
  tree& layout() { return layout_; }
  repair_head& head() { return head_; }

  /// Keeps the roll in step with the members' epochs. An epoch of 0 stands for not being in the lane.
  void change_roll(member_id member, std::uint32_t old_epoch, std::uint32_t new_epoch);

  /// How many blocks every member has consumed; nothing until each is accounted for in its place.
  std::optional<block_index> consumed(time_point now) const;

  virtual void on_ack(member_id from, const ack_packet& ack, time_point now) { head_.on_ack(from, ack, now); }

  /// Sends what it can, and returns a member that should be served apart. With `expect_joiners`, half a
  /// span of old blocks is kept for them to catch up on.
  std::optional<member_id> poll(agenda& plan, bool expect_joiners);

 protected:
  /// Returns a straggler.
  virtual std::optional<member_id> send(agenda& plan, const summary& members) = 0;

  bool span_is_full() const { return end() - floor() == block_span; }

  /// Takes the next block from the source, if it is ready and within the span.
  bool fetch();

  lane_context context_;
  block_store store_;
  repair_head head_;
  straggler_watch watch_;

 private:
  lane_id id_;
  tree layout_;
  std::uint32_t roll_ = 0;
};

/// A chain of receivers, each of which passes the stream on over a reliable link. Every link then carries
/// the payload once in each direction, so the chain runs at the speed of one link.
class relay_lane final : public lane {
 public:
  relay_lane(lane_id id, const lane_context& context, block_index start) : lane(id, context, 1, start) {}

  /// True once, when the first link has long been all that holds the chain back. That is so both when the
  /// sender's link is full and when the first receiver is slow; moving it to the end shows which.
  bool should_rotate(time_point now);

 private:
  std::optional<member_id> send(agenda& plan, const summary& members) override;

  std::optional<time_point> first_link_full_since_;
  bool rotated_ = false;
};

}  // namespace grp::multicast::detail
