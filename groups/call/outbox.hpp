#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "groups/call/ids.hpp"
#include "grp/groups/rule.hpp"

namespace grp::detail {

/// What one message to one member is for.
struct errand {
  call_id call{};
  part_id part{};
  const policies* rule = nullptr;
  transport route;
  std::size_t work = 1;
};

/// An errand with its message.
struct letter : errand {
  caf::message message;
};

/// All that one member is yet to be sent or to answer. It keeps the order of calls across transports,
/// bounds what the member has unanswered, and measures the member's speed.
class outbox {
 public:
  struct flight {
    errand what;
    std::uint32_t serial = 0;
    time_point sent;
    /// A reliable multicast that has not reached the member's mailbox, so a unicast could overtake it.
    bool in_transit = false;
  };

  explicit outbox(std::size_t window) : window_(window) {}

  /// Queues a letter. A retained one replaces the queued letter of the same rule.
  void push(letter x);

  /// The first queued letter, if it may be sent now.
  std::optional<letter> pop();

  /// Whether such a letter could be sent at once, with nothing queued before it.
  bool has_room(const policies& rule, transport route) const { return queue_.empty() && admits(rule, route); }

  /// Records that `x` is sent, and returns its serial number.
  std::uint32_t launch(const errand& x, time_point now);

  void on_delivered(std::uint32_t serial);

  /// Returns what was answered; nothing for an unknown serial number.
  std::optional<errand> on_answer(std::uint32_t serial, bool failed, time_point now);

  void drop_queued(call_id call);

  enum class retained { stay, too };

  /// Removes and returns the queued letters.
  std::vector<letter> drain(retained which);

  const std::vector<flight>& flights() const { return flights_; }
  bool has_queued() const { return !queue_.empty(); }
  std::size_t load() const { return queue_.size() + flights_.size(); }

  /// Whether it answered the newest message of some retained rule with an error.
  bool is_stale() const { return any_retained(retention::failed); }

  /// The time for a unit of work under that rule; zero if not measured.
  seconds pace(const policies& rule) const;

 private:
  enum class retention { current, pending, failed };

  struct history {
    const policies* rule = nullptr;
    /// Sums in which older answers count less.
    seconds time{};
    double work = 0;
    call_id newest{};
    retention state = retention::current;
  };

  bool admits(const policies& rule, transport route) const;
  bool any_retained(retention state) const;
  history& history_of(const policies& rule);
  std::vector<flight>::iterator find(std::uint32_t serial);

  std::size_t window_;
  std::deque<letter> queue_;
  std::vector<flight> flights_;
  std::vector<history> histories_;
  std::size_t in_transit_ = 0;
  std::uint32_t last_serial_ = 0;
  time_point last_answer_;
};

}  // namespace grp::detail
