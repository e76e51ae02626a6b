#pragma once

#include <set>
#include <utility>

#include "multicast/protocol/multicast_lane.hpp"
#include "multicast/protocol/rate_cap.hpp"

namespace grp::multicast::detail {

struct sender_settings {
  std::vector<endpoint> receivers;
  std::string name;
  /// Absent for a channel.
  std::optional<std::uint64_t> size;
  transport via = transport::automatic;
  std::string fabric_provider;
  /// In milliseconds it must fit 32 bits.
  duration timeout = 10s;
  std::uint64_t max_bits_per_second = 0;
  multicast_settings multicast;
};

class sender_events {
 public:
  virtual ~sender_events() = default;

  /// Called once for each receiver, with its position in the settings.
  virtual void on_outcome(std::size_t receiver, const status& result, transport via) = 0;

  /// Every receiver that has not failed has consumed this many blocks.
  virtual void on_progress(block_index blocks) = 0;
};

/// The sender of one transfer. It invites the receivers, gives each a place in a lane, moves those that
/// fail there, and collects their outcomes. It owns no socket and reads no clock.
class sender_session {
 public:
  sender_session(sender_settings settings, secure_wire& wire, block_source& source, sender_events& events,
                 time_point now);

  /// Call `poll` after one or several of these.
  void on_packet(byte_view sealed, time_point now);
  void abandon(endpoint receiver, const status& reason, time_point now);
  void abandon_all(const status& reason);

  /// Does what is due, and returns when to call again at the latest.
  time_point poll(time_point now);

  /// Whether every receiver has an outcome.
  bool finished() const { return unfinished_ == 0; }

  std::uint64_t feedback_packets() const { return feedback_packets_; }

 private:
  struct member {
    peer who;
    /// Its latest report; `challenge` tells one run of the receiver from the next.
    std::optional<report_packet> report{};
    bool report_unanswered = false;
    time_point heard{};

    /// Null while it is absent or has to wait.
    lane* place = nullptr;
    transport via = transport::automatic;
    std::uint32_t epoch = 0;
    /// Set while an assignment that it did not ask for is unconfirmed.
    std::optional<time_point> unconfirmed_since{};
    backoff resend{};
    /// Set while its parent in a chain hears nothing from it.
    std::optional<time_point> accused_since{};

    /// Counts trouble. With some it leaves the multicast lane, and with more it gets a lane of its own.
    int strikes = 0;
    /// Since when it has been answering although no data can reach it.
    std::optional<time_point> cut_off_since{};

    std::optional<status> result{};
    bool dismissed = false;
  };

  struct relay {
    std::unique_ptr<relay_lane> chain;
    bool shared;
    time_point opened;
  };

  member& at(member_id id) { return members_[static_cast<std::size_t>(id) - 1]; }
  bool is_member(member_id id) const;
  std::vector<lane*> lanes() const;

  // Membership.
  void on_report(member& from, report_packet report, time_point now);
  /// Acts on the trouble in its latest report.
  void heed_condition(member& from, time_point now);
  /// Checks the deadlines of an unsettled member, and sends what it is owed.
  void attend(member& one, agenda& plan);
  /// Its parent has reported it silent.
  void accuse(member& one, time_point now);
  /// Takes it out of its lane until it answers again.
  void suspect(member& one, time_point now);
  /// Moves it to a lane of its own.
  void set_apart(member& straggler, time_point now);
  /// Announces its outcome, unless it has one. It may stay to serve others.
  void settle(member& one, const status& result);
  /// Settles it, takes it out of its lane and dismisses it.
  void expel(member& one, const status& result, time_point now);
  /// Tells it that the session is over.
  void dismiss(member& one);

  // Lanes.
  void start(time_point now);
  /// Finds it a lane, if one can take it now.
  void place(member& one, time_point now);
  lane* choose_relay(const member& one, time_point now);
  void join(member& one, lane& into, time_point now);
  void leave(member& one, time_point now);
  /// Its parent or children have changed.
  void reassign(member& one, time_point now);
  void adopt_children(lane& of, time_point now);
  void retire_lanes(time_point now);
  void poll_lanes(agenda& plan);
  void update_progress(time_point now);

  // Packets.
  void send_offer(const member& to);
  void send_assignment(member& to);
  void send_loose(agenda& plan);

  sender_settings settings_;
  secure_wire& wire_;
  sender_events& events_;
  rate_cap cap_;
  lane_context context_;
  std::vector<member> members_;
  std::unique_ptr<multicast_lane> multicast_;
  std::vector<relay> relays_;
  lane_id last_lane_ = lane_id::multicast;
  std::size_t first_lane_polled_ = 0;

  /// Members that are in no lane or are owed a packet. The others cost nothing until they report.
  std::set<member_id> unsettled_;
  /// Members without a lane or an outcome.
  std::size_t unplaced_;
  std::size_t unfinished_;
  std::size_t answered_ = 0;
  std::size_t set_apart_ = 0;
  bool lanes_may_retire_ = false;

  /// When the data starts to flow, unless more receivers answer first.
  time_point start_at_ = never;
  bool started_ = false;
  time_point heard_;
  time_point next_round_{};
  block_index progress_ = 0;
  bool all_accounted_for_ = false;
  std::uint64_t loose_serial_ = 0;
  std::uint64_t feedback_packets_ = 0;
};

}  // namespace grp::multicast::detail
