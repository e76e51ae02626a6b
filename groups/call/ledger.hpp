#pragma once

#include <optional>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "groups/call/ids.hpp"

namespace grp::detail {

/// Records who holds which part of one call, and decides what each member gets next. Every item in
/// [0, size) is settled exactly once, whatever is lost, repeated or late.
class ledger {
 public:
  struct settings {
    std::size_t size = 0;
    /// Whether the items are tasks to cut into chunks, rather than one part for each chosen member.
    bool farm = false;
    /// Whether all parts are the same message, which no member may get twice.
    bool broadcast = false;
    std::size_t prefetch = 0;
    std::size_t max_chunk = 1;
    seconds chunk_time{};
    /// 0 if no work may run twice.
    unsigned attempts = 0;
    seconds patience{};
  };

  struct part {
    part_id id{};
    std::size_t first = 0;
    std::size_t count = 0;
  };

  enum class cause { member_lost, abandoned, no_members };

  struct failure {
    part what;
    cause why{};
  };

  struct loss {
    std::size_t reassigned = 0;
    std::vector<failure> failures;
  };

  struct hedge {
    part what;
    member_id straggler{};
  };

  ledger() = default;
  explicit ledger(const settings& config);

  // -- handing out work --

  /// Lets a member take part. `width` is the number of actors behind it, and `pace` its time for a unit
  /// of work, or zero if that is unknown.
  void seat(member_id member, std::size_t width, seconds pace);

  /// Does nothing for a member that is not seated.
  void resize_seat(member_id member, std::size_t width);

  /// Gives the next item to a seated member. Not for farms.
  part assign(member_id member, std::size_t work, time_point now);

  /// The waiting work that this member should get now, if any.
  std::optional<part> take(member_id member, time_point now);

  /// Another member's part that this idle member is expected to finish first, if any.
  std::optional<hedge> take_over(member_id member, time_point now);

  // -- settling it --

  /// Records an answer. Returns the part, unless it was settled before or the member does not hold it.
  std::optional<part> answer(member_id member, part_id id, seconds pace, time_point now);

  /// Offers the tasks of a chunk that was answered with an error again, one by one, so that the error
  /// sticks to the task that causes it. Returns false if the error is final.
  bool isolate(part chunk);

  /// Removes a member, and offers its parts to the others where that is allowed.
  loss unseat(member_id member);

  /// Takes back a part that never reached the member, without holding that against the part.
  loss recall(member_id member, part_id id);

  /// Settles and returns all that is still open, with its holder if it has one.
  std::vector<std::pair<part, std::optional<member_id>>> close();

  /// Items that no member holds.
  std::size_t waiting() const { return settings_.size - next_ + loose_.size(); }

  bool is_seated(member_id member) const { return find(member) != nullptr; }

 private:
  struct record {
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t work = 0;
    /// Members lost while they held it. With one or more it runs alone, so that it harms no other.
    unsigned strikes = 0;
    unsigned holders = 0;
    bool settled = false;
  };

  struct seat_state {
    seat_state(member_id member, std::size_t width, seconds pace)
        : member(member), width(width), pace(pace) {}

    member_id member;
    std::size_t width;
    seconds pace;
    /// In the order in which the member works on them.
    absl::InlinedVector<part_id, 2> held;
    /// When it began the first of `held`.
    time_point since;
    /// 0 until it has had a part.
    std::size_t last_count = 0;
  };

  const seat_state* find(member_id member) const;
  seat_state* find(member_id member);
  record& at(part_id id) { return records_[static_cast<std::size_t>(id)]; }
  part describe(part_id id) { return {id, at(id).first, at(id).count}; }
  part_id add(record x);
  /// Makes a part of the next items that are in none.
  part cut(std::size_t count, std::size_t work);
  part hold(seat_state& seat, part_id id, time_point now);
  static bool let_go(seat_state& seat, part_id id);
  bool may_take(const seat_state& seat) const { return !settings_.broadcast || seat.last_count == 0; }
  std::size_t chunk_size(const seat_state& seat) const;
  /// Takes a part from a holder that will not answer, and fails or loosens it.
  void release(part_id id, unsigned strikes, loss& result);
  /// Replaces a part with one waiting part for each of its items.
  void loosen(part_id id);
  void fail(part_id id, cause why, loss& result);
  /// Fails the waiting items that no seated member may take.
  void fail_stranded(loss& result);

  settings settings_;
  /// Items from here on are in no part yet.
  std::size_t next_ = 0;
  std::vector<record> records_;
  /// Parts of one item each that wait for a new holder. The last goes first.
  std::vector<part_id> loose_;
  /// Sorted by member.
  std::vector<seat_state> seats_;
  std::size_t total_width_ = 0;
};

}  // namespace grp::detail
