#pragma once

#include <deque>
#include <map>

#include "groups/script/running/collectives.hpp"

namespace grp::script {

/// What the workers must agree on in a communicator step, and where it stands in the script.
struct step_label {
  std::string signature;
  std::string place;
};

/// A value on its way between workers.
struct parcel {
  rank_type from = 0;
  rank_type to = 0;
  std::uint32_t slot = 0;
  /// Counts the sender's communicator steps, from 1.
  std::uint64_t round = 0;
  /// A hash of the signatures of all those steps.
  std::uint64_t trail = 0;
  std::string place;
  value content;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, parcel& x) {
  return f(x.from, x.to, x.slot, x.round, x.trail, x.place, x.content);
}

/// A failure that already names its place in the script.
class step_failure : public std::runtime_error {
 public:
  step_failure(const std::string& place, const std::string& reason)
      : std::runtime_error(place + ": " + reason) {}
};

/// Pairs one worker's communicator steps with the parcels of the others: the n-th step of each belongs to
/// round n. It owns no thread and reads no clock. Its functions throw `step_failure`.
///
/// A parcel is acknowledged when its addressee reaches the round, so a worker that limits its open rounds
/// also limits what others hold for it.
class matcher {
 public:
  using callback = std::function<void()>;
  /// Delivers a parcel to other workers. The callback runs later, once they all have acknowledged it.
  using courier = std::function<void(parcel, callback)>;

  matcher(seat self, courier send) : self_(self), send_(std::move(send)) {}

  /// Begins the next round. `on_closed` follows `on_results` when all that it sent is acknowledged.
  void start(const step_label& label, collective plan, std::function<void(std::vector<value>)> on_results,
             callback on_closed);

  void on_parcel(parcel x, callback acknowledge);

  /// Call this now and then. Workers that took different steps may wait for each other with no parcel
  /// between them, so one that has stood still since the last call compares its trail with rank 0.
  void on_tick();

 private:
  struct open_round {
    collective plan;
    std::function<void(std::vector<value>)> on_results;
    callback on_closed;
    std::map<std::uint32_t, value> arrived = {};
    std::size_t unacknowledged = 0;
  };

  struct past_round {
    std::uint64_t trail;
    std::string place;
  };

  /// Null if it is too long ago.
  const past_round* recall(std::uint64_t round) const;
  parcel wrap(std::uint64_t round, shipment x) const;
  void ship(std::uint64_t round, std::vector<shipment> sends);
  void advance(std::uint64_t round);

  seat self_;
  courier send_;
  std::uint64_t latest_ = 0;
  std::deque<past_round> history_;
  std::map<std::uint64_t, open_round> open_;
  std::multimap<std::uint64_t, std::pair<parcel, callback>> early_;
  std::uint64_t latest_at_tick_ = 0;
  std::uint64_t probed_ = 0;
};

}  // namespace grp::script
