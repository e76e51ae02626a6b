#pragma once

#include "multicast/protocol/block_io.hpp"
#include "multicast/protocol/repair_head.hpp"

namespace grp::multicast::detail {

struct receiver_settings {
  offer_packet offer;
  endpoint sender;
  /// Must be unpredictable, and new for each session.
  std::uint64_t challenge = 0;
  capacity limits;
  std::string fabric_address;
};

/// One receiver of one transfer. It assembles blocks for its sink, acknowledges to its parent, serves its
/// children and reports trouble to the sender. It owns no socket and reads no clock.
class receiver_session {
 public:
  receiver_session(receiver_settings settings, secure_wire& wire, block_sink& sink, time_point now);

  /// Returns whether the packet was authentic and fresh. Call `poll` after one or several of these.
  bool on_packet(byte_view sealed, time_point now);

  /// The sink has stored this many blocks.
  void on_consumed(block_index blocks, time_point now);

  /// The sink has the whole payload, or has failed. Only the first call counts.
  void on_result(status result);

  /// Does what is due, and returns when to call again at the latest.
  time_point poll(time_point now);

  /// Set once the session is over, to the reason in case the sink has no result of its own.
  const std::optional<status>& ended() const { return ended_; }

  /// False once multicast is of no more use, when leaving the group spares the link.
  bool wants_group() const { return !is_relay(lane_); }

 private:
  /// The share of multicast packets lost in the latest complete interval.
  class loss_meter {
   public:
    void on_packet(packet_number number);
    packet_number seen() const { return seen_; }
    std::uint16_t thousandths() const { return thousandths_; }

   private:
    packet_number seen_ = 0;
    packet_number interval_start_ = 0;
    packet_number received_ = 0;
    std::uint16_t thousandths_ = 0;
  };

  void on_assignment(const assignment_packet& assignment, time_point now);
  void on_data(path route, const data_packet& data, time_point now);
  void on_tick(path route, const tick_packet& tick, time_point now);
  void on_loose(const loose_packet& piece);
  bool carries_my_lane(path route) const { return (route == path::link) == is_relay(lane_); }
  bool has_holes() const { return !is_relay(lane_) && store_.needed() < sent_; }

  void hand_over(time_point now);
  void acknowledge(agenda& plan);
  void report(agenda& plan);
  condition current_condition(time_point now) const;
  void check_for_end(agenda& plan);

  receiver_settings settings_;
  patience limits_;
  secure_wire& wire_;
  block_sink& sink_;
  peer sender_;
  block_store store_;
  repair_head head_;

  // Its place.
  bool welcomed_ = false;
  std::uint32_t epoch_ = 0;
  lane_id lane_ = lane_id::none;
  peer parent_;
  std::size_t shard_size_ = min_shard_size;

  // Data.
  /// Blocks before this one have been multicast whole, or have begun to arrive on the link.
  block_index sent_ = 0;
  block_index handed_ = 0;
  block_index consumed_ = 0;
  std::uint64_t loose_serial_ = 0;
  std::optional<std::vector<std::byte>> loose_;

  // Acknowledgements.
  loss_meter group_;
  packet_number parent_seen_ = 0;
  unsigned stride_log_ = 4;
  bool group_is_idle_ = true;
  bool ack_now_ = false;
  bool was_repaired_ = false;
  summary acked_;
  packet_number acked_parent_seen_ = 0;
  backoff ack_repeat_;
  time_point acked_at_{};

  // Reports.
  std::uint32_t serial_ = 0;
  std::uint32_t answered_serial_ = 0;
  condition reported_;
  bool has_news_ = false;
  bool owes_reply_ = false;
  backoff report_repeat_;
  std::optional<status> result_;
  std::optional<status> ended_;

  // When each last happened.
  time_point began_;
  time_point sender_alive_;
  std::optional<time_point> group_heard_;
  time_point lane_worked_;
  time_point sink_worked_;
};

}  // namespace grp::multicast::detail
