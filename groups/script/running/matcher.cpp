#include "groups/script/running/matcher.hpp"

#include <utility>

#include <fmt/core.h>

namespace grp::script {
namespace {

/// Marks a parcel that only shows its trail.
constexpr std::uint32_t probe_slot = std::numeric_limits<std::uint32_t>::max();

constexpr std::size_t remembered_rounds = 4096;

}  // namespace

void matcher::start(const step_label& label, collective plan,
                    std::function<void(std::vector<value>)> on_results, callback on_closed) {
  auto before = history_.empty() ? 0 : history_.back().trail;
  history_.push_back({std::hash<std::string>{}(std::to_string(before) + label.signature), label.place});
  auto round = ++latest_;
  // An open round is never forgotten.
  while (history_.size() > remembered_rounds && !open_.contains(latest_ - history_.size() + 1))
    history_.pop_front();
  auto sends = std::move(plan.sends);
  open_.emplace(round, open_round{std::move(plan), std::move(on_results), std::move(on_closed)});
  ship(round, std::move(sends));
  advance(round);
  while (auto waiting = early_.extract(round))
    on_parcel(std::move(waiting.mapped().first), std::move(waiting.mapped().second));
}

void matcher::on_parcel(parcel x, callback acknowledge) {
  auto round = x.round;
  if (round > latest_) {
    early_.emplace(round, std::pair{std::move(x), std::move(acknowledge)});
    return;
  }
  if (const auto* mine = recall(round); mine != nullptr && mine->trail != x.trail) {
    throw step_failure{mine->place,
                       fmt::format("the workers have taken different communicator steps: this is "
                                   "number {}, and that of worker {} is at {}",
                                   round, x.from, x.place)};
  }
  acknowledge();
  if (x.slot == probe_slot || !open_.contains(round)) return;
  open_.at(round).arrived[x.slot] = std::move(x.content);
  advance(round);
}

void matcher::on_tick() {
  bool stood_still = std::exchange(latest_at_tick_, latest_) == latest_;
  if (!stood_still || open_.empty() || self_.workers == 1 || std::exchange(probed_, latest_) == latest_)
    return;
  send_(wrap(latest_, {self_.rank == 0 ? all_others : 0, probe_slot}), [] {});
}

const matcher::past_round* matcher::recall(std::uint64_t round) const {
  auto age = latest_ - round;
  return age < history_.size() ? &history_[history_.size() - 1 - age] : nullptr;
}

parcel matcher::wrap(std::uint64_t round, shipment x) const {
  const auto* step = recall(round);
  return {self_.rank, x.to, x.slot, round, step->trail, step->place, std::move(x.content)};
}

void matcher::ship(std::uint64_t round, std::vector<shipment> sends) {
  auto& state = open_.at(round);
  for (auto& x : sends) {
    if (x.to == self_.rank) {
      state.arrived[x.slot] = std::move(x.content);
    } else if (self_.workers > 1) {
      ++state.unacknowledged;
      send_(wrap(round, std::move(x)), [this, round] {
        --open_.at(round).unacknowledged;
        advance(round);
      });
    }
  }
}

void matcher::advance(std::uint64_t round) {
  auto& state = open_.at(round);
  if (state.on_results && state.arrived.size() == state.plan.awaited) {
    collective::ending end;
    for (auto& entry : std::exchange(state.arrived, {})) end.results.push_back(std::move(entry.second));
    try {
      if (state.plan.finish) end = state.plan.finish(std::move(end.results));
    } catch (const std::exception& failure) {
      throw step_failure{recall(round)->place, failure.what()};
    }
    ship(round, std::move(end.sends));
    std::exchange(state.on_results, {})(std::move(end.results));
  }
  if (!state.on_results && state.unacknowledged == 0) open_.extract(round).mapped().on_closed();
}

}  // namespace grp::script
