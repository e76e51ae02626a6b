#include "groups/call/ledger.hpp"

#include <algorithm>
#include <utility>

namespace grp::detail {
namespace {

/// What a part is taken to need while no member has been measured.
constexpr seconds unmeasured_part{0.5};

/// How much larger than its last chunk a member's next may be, since early tasks may be unusually quick.
constexpr std::size_t chunk_growth = 4;

constexpr auto by_member = [](const auto& seat, member_id member) { return seat.member < member; };

}  // namespace

ledger::ledger(const settings& config) : settings_(config) {
  if (config.farm) return;
  records_.reserve(config.size);
  seats_.reserve(config.size);
}

void ledger::seat(member_id member, std::size_t width, seconds pace) {
  seats_.emplace_back(member, width, pace);
  auto added = seats_.end() - 1;
  std::rotate(std::lower_bound(seats_.begin(), added, member, by_member), added, seats_.end());
  total_width_ += width;
}

void ledger::resize_seat(member_id member, std::size_t width) {
  if (auto* seat = find(member)) total_width_ += width - std::exchange(seat->width, width);
}

ledger::part ledger::assign(member_id member, std::size_t work, time_point now) {
  return hold(*find(member), cut(1, work).id, now);
}

std::optional<ledger::part> ledger::take(member_id member, time_point now) {
  auto* seat = find(member);
  if (seat == nullptr || waiting() == 0 || !may_take(*seat)) return {};
  if (!seat->held.empty()) {
    // The last tasks go to whoever becomes idle first, rather than queue behind a long one.
    if (seat->held.size() > settings_.prefetch || waiting() < total_width_) return {};
    if (at(seat->held.front()).strikes > 0 || (!loose_.empty() && at(loose_.back()).strikes > 0)) return {};
  }
  if (loose_.empty()) {
    auto count = chunk_size(*seat);
    return hold(*seat, cut(count, count).id, now);
  }
  auto id = loose_.back();
  loose_.pop_back();
  return hold(*seat, id, now);
}

std::optional<ledger::hedge> ledger::take_over(member_id member, time_point now) {
  auto* idle = find(member);
  if (idle == nullptr || !idle->held.empty() || !may_take(*idle)) return {};
  auto cost = [](const record& x, seconds pace, seconds fallback) {
    if (pace == seconds::zero()) pace = fallback;
    return pace == seconds::zero() ? unmeasured_part : pace * static_cast<double>(x.work);
  };
  std::optional<hedge> best;
  auto best_gain = settings_.patience;
  for (const auto& other : seats_) {
    seconds remaining{};
    for (auto id : other.held) {
      const auto& x = at(id);
      auto expected = cost(x, other.pace, idle->pace);
      if (id == other.held.front()) {
        // A part that is overdue is taken to need as long again as it is late.
        expected = std::chrono::abs(expected - seconds{now - other.since});
      }
      remaining += expected;
      auto gain = remaining - cost(x, idle->pace, other.pace);
      if (x.settled || x.holders > 1 || x.strikes > 0 || gain <= best_gain) continue;
      best_gain = gain;
      best = {describe(id), other.member};
    }
  }
  if (best) hold(*idle, best->what.id, now);
  return best;
}

std::optional<ledger::part> ledger::answer(member_id member, part_id id, seconds pace, time_point now) {
  auto* seat = find(member);
  if (seat == nullptr || !let_go(*seat, id)) return {};
  seat->pace = pace;
  seat->since = now;
  --at(id).holders;
  if (std::exchange(at(id).settled, true)) return {};
  return describe(id);
}

bool ledger::isolate(part chunk) {
  if (settings_.attempts == 0 || chunk.count == 1) return false;
  loosen(chunk.id);
  return true;
}

ledger::loss ledger::unseat(member_id member) {
  loss result;
  auto* seat = find(member);
  if (seat == nullptr) return result;
  for (auto id : seat->held) release(id, 1, result);
  total_width_ -= seat->width;
  seats_.erase(seats_.begin() + (seat - seats_.data()));
  fail_stranded(result);
  return result;
}

ledger::loss ledger::recall(member_id member, part_id id) {
  loss result;
  auto* seat = find(member);
  if (seat != nullptr && let_go(*seat, id)) release(id, 0, result);
  fail_stranded(result);
  return result;
}

std::vector<std::pair<ledger::part, std::optional<member_id>>> ledger::close() {
  std::vector<std::pair<part, std::optional<member_id>>> open;
  for (const auto& seat : seats_) {
    for (auto id : seat.held) {
      if (!std::exchange(at(id).settled, true)) open.emplace_back(describe(id), seat.member);
    }
  }
  seats_.clear();
  loss rest;
  fail_stranded(rest);
  for (const auto& x : rest.failures) open.emplace_back(x.what, std::nullopt);
  return open;
}

const ledger::seat_state* ledger::find(member_id member) const {
  auto found = std::lower_bound(seats_.begin(), seats_.end(), member, by_member);
  return found != seats_.end() && found->member == member ? &*found : nullptr;
}

ledger::seat_state* ledger::find(member_id member) {
  return const_cast<seat_state*>(std::as_const(*this).find(member));
}

part_id ledger::add(record x) {
  records_.push_back(x);
  return static_cast<part_id>(records_.size() - 1);
}

ledger::part ledger::cut(std::size_t count, std::size_t work) {
  return describe(add({.first = std::exchange(next_, next_ + count), .count = count, .work = work}));
}

ledger::part ledger::hold(seat_state& seat, part_id id, time_point now) {
  if (seat.held.empty()) seat.since = now;
  seat.held.push_back(id);
  seat.last_count = at(id).count;
  ++at(id).holders;
  return describe(id);
}

bool ledger::let_go(seat_state& seat, part_id id) {
  auto* found = std::find(seat.held.begin(), seat.held.end(), id);
  if (found == seat.held.end()) return false;
  seat.held.erase(found);
  return true;
}

std::size_t ledger::chunk_size(const seat_state& seat) const {
  auto remaining = settings_.size - next_;
  auto size = seat.last_count * chunk_growth;
  // Guided self-scheduling: all that a member holds is at most half its share of what is left.
  size = std::min(size, remaining * seat.width / total_width_ / (2 * (settings_.prefetch + 1)));
  auto timely = seat.pace > seconds::zero() ? settings_.chunk_time / seat.pace : 0.0;
  if (timely < static_cast<double>(size)) size = static_cast<std::size_t>(timely);
  return std::min(
      {std::max(size, seat.width), std::min(settings_.max_chunk, remaining) * seat.width, remaining});
}

void ledger::release(part_id id, unsigned strikes, loss& result) {
  auto& x = at(id);
  --x.holders;
  if (x.settled) return;
  if (settings_.attempts == 0) return fail(id, cause::member_lost, result);
  if (x.holders > 0) {
    result.reassigned += x.count;
    return;
  }
  x.strikes += strikes;
  if (x.strikes >= settings_.attempts) return fail(id, cause::abandoned, result);
  result.reassigned += x.count;
  loosen(id);
}

void ledger::loosen(part_id id) {
  auto whole = at(id);
  at(id).settled = true;
  for (auto i = whole.count; i-- > 0;) {
    loose_.push_back(add({whole.first + i, 1, whole.work / whole.count, whole.strikes}));
  }
}

void ledger::fail(part_id id, cause why, loss& result) {
  at(id).settled = true;
  result.failures.push_back({describe(id), why});
}

void ledger::fail_stranded(loss& result) {
  auto takers = static_cast<std::size_t>(
      std::count_if(seats_.begin(), seats_.end(), [this](const auto& seat) { return may_take(seat); }));
  if (takers > 0 && !settings_.broadcast) return;
  for (; loose_.size() > takers; loose_.pop_back()) {
    auto id = loose_.back();
    // Not `abandoned`: it has attempts left, which a group above this one can use.
    fail(id, settings_.broadcast || at(id).strikes > 0 ? cause::member_lost : cause::no_members, result);
    result.reassigned -= std::min<std::size_t>(result.reassigned, 1);
  }
  if (auto rest = settings_.size - next_; rest > 0) fail(cut(rest, rest).id, cause::no_members, result);
}

}  // namespace grp::detail
