#include "groups/call/outbox.hpp"

#include <algorithm>

namespace grp::detail {
namespace {

/// With two, a member that is still busy with one retained message shares the multicast of the next.
/// A member that is further behind skips to the newest.
constexpr std::ptrdiff_t max_unanswered_retained = 2;

/// What the earlier answers still count for in a member's speed, after each new one.
constexpr double decay = 0.7;

}  // namespace

void outbox::push(letter x) {
  if (x.rule->retained) {
    std::erase_if(queue_, [&](const letter& older) { return older.rule == x.rule; });
    auto& past = history_of(*x.rule);
    past.newest = x.call;
    past.state = retention::pending;
  }
  queue_.push_back(std::move(x));
}

std::optional<letter> outbox::pop() {
  if (queue_.empty() || !admits(*queue_.front().rule, queue_.front().route)) return {};
  auto first = std::move(queue_.front());
  queue_.pop_front();
  return first;
}

std::uint32_t outbox::launch(const errand& x, time_point now) {
  bool in_transit = x.route.multicast && x.route.reliable;
  in_transit_ += in_transit;
  flights_.push_back({x, ++last_serial_, now, in_transit});
  return last_serial_;
}

void outbox::on_delivered(std::uint32_t serial) {
  if (auto found = find(serial); found != flights_.end())
    in_transit_ -= std::exchange(found->in_transit, false);
}

std::optional<errand> outbox::on_answer(std::uint32_t serial, bool failed, time_point now) {
  auto found = find(serial);
  if (found == flights_.end()) return {};
  in_transit_ -= found->in_transit;
  auto answered = found->what;
  auto began = std::max(found->sent, std::exchange(last_answer_, now));
  flights_.erase(found);

  auto& past = history_of(*answered.rule);
  if (!failed && answered.work > 0) {
    past.time = past.time * decay + (now - began);
    past.work = past.work * decay + static_cast<double>(answered.work);
  }
  if (answered.rule->retained && answered.call == past.newest) {
    past.state = failed ? retention::failed : retention::current;
  }
  return answered;
}

void outbox::drop_queued(call_id call) {
  std::erase_if(queue_, [&](const letter& x) { return x.call == call; });
}

std::vector<letter> outbox::drain(retained which) {
  std::vector<letter> drained;
  for (auto& x : std::exchange(queue_, {})) {
    if (x.rule->retained && which == retained::stay) {
      queue_.push_back(std::move(x));
    } else {
      drained.push_back(std::move(x));
    }
  }
  return drained;
}

seconds outbox::pace(const policies& rule) const {
  for (const auto& past : histories_) {
    if (past.rule == &rule && past.work > 0) return std::max(past.time / past.work, seconds{1e-12});
  }
  return {};
}

bool outbox::admits(const policies& rule, transport route) const {
  // Multicasts keep their order among themselves, and holding one back for a single member would
  // cost a transfer of its own.
  if (flights_.size() >= window_ || (!route.multicast && in_transit_ > 0)) return false;
  if (!rule.retained) return route.multicast || !any_retained(retention::pending);
  auto same_rule = [&](const flight& x) { return x.what.rule == &rule; };
  return std::count_if(flights_.begin(), flights_.end(), same_rule) < max_unanswered_retained;
}

bool outbox::any_retained(retention state) const {
  return std::any_of(histories_.begin(), histories_.end(), [&](const auto& x) { return x.state == state; });
}

outbox::history& outbox::history_of(const policies& rule) {
  for (auto& past : histories_) {
    if (past.rule == &rule) return past;
  }
  return histories_.emplace_back(history{.rule = &rule});
}

std::vector<outbox::flight>::iterator outbox::find(std::uint32_t serial) {
  return std::find_if(flights_.begin(), flights_.end(), [&](const flight& x) { return x.serial == serial; });
}

}  // namespace grp::detail
