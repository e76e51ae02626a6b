#include "groups/call/dispatcher.hpp"

#include <algorithm>

#include <caf/exit_reason.hpp>
#include <caf/sec.hpp>

#include "groups/policy/failure.hpp"

namespace grp::detail {
namespace {

/// A late joiner's copy of a retained message belongs to no part of its call.
constexpr auto no_part = static_cast<part_id>(-1);

/// Groups that contain each other report an ever greater depth, until this limit parts them.
constexpr std::uint32_t max_depth = 16;

/// Whether CAF, rather than the member, made this error because the member is gone.
bool is_bounce(const caf::error& error) {
  return error == caf::sec::request_receiver_down || error == caf::exit_reason::remote_link_unreachable;
}

/// Whether a subgroup failed for want of members, so that another member may do better.
bool is_exhaustion(const caf::error& error) {
  return error == errc::member_lost || error == errc::no_members;
}

bool has_room(const member_state& member, const policies& rule) {
  return member.is_eligible(rule) && member.box.has_room(rule, reliable_unicast);
}

}  // namespace

dispatcher::dispatcher(std::vector<policies> rules, group_options options, delegate& out)
    : rules_(std::move(rules)), options_(options), out_(out), roster_(options.window) {}

// -- membership -------------------------------------------------------------------------------------

caf::error dispatcher::join(std::vector<member> joiners, time_point now) {
  if (auto error = roster_.check(joiners)) return error;
  std::vector<member_state*> added;
  for (auto& info : joiners) {
    auto& member = roster_.add(std::move(info));
    member.relayed = out_.attach_member(member.id, member.info);
    added.push_back(&member);
    changed_members_.push_back(member.id);
  }
  change_view();
  catch_up(added);
  for (auto& [id, x] : calls_) {
    for (auto* member : added) x.admit(*member, roster_);
    changed_calls_.push_back(id);
  }
  advance(now);
  return {};
}

caf::error dispatcher::leave(const std::string& name, time_point now) {
  auto* member = roster_.find(name);
  if (member == nullptr) return make_error(errc::bad_member, "the group has no member named " + name);
  member->leaving = true;
  change_view();
  recall(*member, member->box.drain(outbox::retained::too));
  if (member->box.load() == 0) remove(*member);
  advance(now);
  return {};
}

void dispatcher::on_member_lost(member_id id, time_point now) {
  auto* member = roster_.find(id);
  if (member == nullptr) return;
  if (!std::exchange(member->leaving, true)) change_view();
  recall(*member, member->box.drain(outbox::retained::too));
  remove(*member);
  advance(now);
}

void dispatcher::on_subgroup_view(member_id id, const view& inner, time_point now) {
  auto* member = roster_.find(id);
  if (member == nullptr || member->leaving) return;
  if (inner.depth >= max_depth) return on_member_lost(id, now);
  bool is_deeper = std::exchange(member->depth, inner.depth) < inner.depth;
  if (inner.number == provisional_view) {
    if (is_deeper) change_view();
    return;
  }
  member->reported = true;
  member->width = inner.actors;
  member->info.weight = 0;
  for (const auto& x : inner.members) member->info.weight += x.weight;
  change_view();
  changed_members_.push_back(id);
  for (auto& entry : calls_) {
    auto& x = entry.second;
    if (!x.rule().is_farm()) continue;
    if (member->width == 0) {
      // A subgroup that has lost its last member takes no more work, and must not be waited for.
      apply(x, *member, x.parts().unseat(id));
    } else {
      x.admit(*member, roster_);
      x.parts().resize_seat(id, member->width);
    }
  }
  advance(now);
}

void dispatcher::catch_up(std::span<member_state* const> joiners) {
  for (const auto& kept : retained_) {
    choice picked;
    if (guard_policies([&] { picked = choice::make(*kept.rule, kept.message, roster_); })) continue;
    for (auto* member : joiners) {
      if (std::find(picked.chosen.begin(), picked.chosen.end(), member) == picked.chosen.end()) continue;
      enqueue(*member, {{kept.call, no_part, kept.rule, member->route_for(kept.route)}, kept.message});
    }
  }
}

void dispatcher::recall(member_state& member, const std::vector<letter>& unsent) {
  for (const auto& x : unsent) {
    auto* owner = find_call(x.call);
    if (owner == nullptr) continue;
    --owner->queued;
    apply(*owner, member, owner->parts().recall(member.id, x.part));
  }
}

void dispatcher::apply(call& x, member_state& member, const ledger::loss& loss) {
  member.stats.tasks_reassigned += loss.reassigned;
  x.record(loss, member.info.name);
  offer(x);
}

void dispatcher::remove(member_state& member) {
  for (auto& entry : calls_) {
    auto& x = entry.second;
    if (x.parts().is_seated(member.id)) apply(x, member, x.parts().unseat(member.id));
  }
  out_.detach_member(member.id, member.info);
  roster_.remove(member.id);
}

void dispatcher::change_view() {
  roster_.next_view();
  roster_settled_ = roster_.is_settled();
  out_.announce(roster_.announced_view());
}

// -- calls ------------------------------------------------------------------------------------------

const policies* dispatcher::find_rule(const caf::message& request) const {
  for (const auto& rule : rules_) {
    if (rule.matches(request)) return &rule;
  }
  return nullptr;
}

void dispatcher::on_request(call_id id, const policies& rule, caf::message&& request, time_point now) {
  if (calls_.size() >= options_.max_calls) {
    auto text = "the group holds its limit of " + std::to_string(options_.max_calls) + " calls";
    return out_.respond(id, make_error(errc::overloaded, text));
  }
  auto& x = calls_.try_emplace(calls_.end(), id, id, rule, std::move(request))->second;
  if (rule.deadline) {
    x.deadline = now + *rule.deadline;
    wake_at(*x.deadline);
  }
  backlog_.push_back(id);
  advance(now);
}

void dispatcher::on_cancel(call_id id, time_point now) {
  auto* x = find_call(id);
  if (x == nullptr) return;
  x->interrupt(make_error(errc::cancelled, "the caller withdrew the call"));
  changed_calls_.push_back(id);
  advance(now);
}

void dispatcher::on_delivered(ticket id, time_point now) {
  auto* member = roster_.find(id.member);
  if (member == nullptr) return;
  member->box.on_delivered(id.serial);
  changed_members_.push_back(member->id);
  advance(now);
}

void dispatcher::on_answer(ticket id, caf::message&& value, caf::error&& error, time_point now) {
  auto* member = roster_.find(id.member);
  auto answered = member != nullptr ? member->box.on_answer(id.serial, !!error, now) : std::nullopt;
  if (!answered) return;
  if (auto* x = find_call(answered->call))
    settle(*x, *member, *answered, std::move(value), std::move(error), now);
  if (answered->rule->retained && member->box.is_stale()) {
    // Later work would meet the wrong state.
    recall(*member, member->box.drain(outbox::retained::stay));
    for (auto& entry : calls_) {
      auto& x = entry.second;
      if (!x.rule().retained) apply(x, *member, x.parts().unseat(member->id));
    }
  }
  if (member->box.has_queued() || !offering_.empty()) changed_members_.push_back(member->id);
  if (member->leaving && member->box.load() == 0) remove(*member);
  advance(now);
}

void dispatcher::settle(call& x, member_state& member, const errand& answered, caf::message&& value,
                        caf::error&& error, time_point now) {
  --x.flying;
  changed_calls_.push_back(x.id());
  if (error && (is_bounce(error) || (member.info.is_group && x.rule().retry && is_exhaustion(error)))) {
    return apply(x, member, x.parts().unseat(member.id));
  }
  auto part = x.parts().answer(member.id, answered.part, member.box.pace(x.rule()), now);
  if (!part) return;
  if (error && x.parts().isolate(*part)) return offer(x);
  if (!error && !x.rule().retained) member.stats.tasks_done += part->count;
  x.record(*part, member.info.name, std::move(value), std::move(error));
}

void dispatcher::on_timer(time_point now) {
  wakeup_.reset();
  for (auto& [id, x] : calls_) {
    if (x.deadline && *x.deadline <= now) {
      auto limit = std::chrono::duration_cast<std::chrono::milliseconds>(*x.rule().deadline).count();
      x.interrupt(
          make_error(errc::deadline_passed, "the deadline of " + std::to_string(limit) + " ms passed"));
      changed_calls_.push_back(id);
      continue;
    }
    if (x.next_hedge && *x.next_hedge <= now) hedge(x, now);
    if (x.deadline) wake_at(*x.deadline);
    if (x.next_hedge) wake_at(*x.next_hedge);
  }
  advance(now);
}

// -- moving work ------------------------------------------------------------------------------------

void dispatcher::advance(time_point now) {
  do {
    if (!changed_members_.empty()) pump(now);
    if (!outgoing_.empty()) flush();
    // By index, because revisiting one call may add others.
    for (std::size_t i = 0; i < changed_calls_.size(); ++i) {
      if (i > 0 && changed_calls_[i] == changed_calls_[i - 1]) continue;
      if (auto* x = find_call(changed_calls_[i])) revisit(*x, now);
    }
    changed_calls_.clear();
  } while (!changed_members_.empty() || start_next(now));
  if (calls_.empty()) wakeup_.reset();
}

bool dispatcher::start_next(time_point now) {
  if (backlog_.empty() || !roster_settled_) return false;
  auto& x = *find_call(backlog_.front());
  // An earlier call may yet send work, which must meet the state that it was made for.
  if (x.rule().retained && calls_.size() > backlog_.size()) return false;
  backlog_.pop_front();
  auto assignments = x.start(roster_, now);
  if (x.rule().retained) retain(x);
  for (const auto& [member, part, work, message] : assignments) {
    errand what{x.id(), part, &x.rule(), member->route_for(x.route()), work};
    bool room = member->box.has_room(x.rule(), what.route);
    if (room && !x.rule().retained) {
      launch(*member, &x, what, *message, now);
    } else if (room || what.route.reliable) {
      enqueue(*member, {what, *message});
    } else if (auto skipped = x.parts().answer(member->id, part, member->box.pace(x.rule()), now)) {
      x.record(*skipped, member->info.name, {},
               make_error(errc::dropped, member->info.name + " was too busy"));
    }
  }
  offer(x);
  return true;
}

void dispatcher::retain(const call& x) {
  std::erase_if(retained_, [&](const retained_message& older) {
    if (older.rule == &x.rule() && older.route.multicast) out_.abort_transfers(older.call);
    return older.rule == &x.rule();
  });
  retained_.push_back({x.id(), &x.rule(), x.route(), x.request()});
}

void dispatcher::enqueue(member_state& member, letter x) {
  if (auto* owner = find_call(x.call)) ++owner->queued;
  member.box.push(std::move(x));
  changed_members_.push_back(member.id);
}

void dispatcher::offer(call& x) {
  changed_calls_.push_back(x.id());
  if (x.parts().waiting() == 0) return;
  auto place = std::lower_bound(offering_.begin(), offering_.end(), x.id());
  if (place == offering_.end() || *place != x.id()) offering_.insert(place, x.id());
  for (const auto& member : roster_.members()) changed_members_.push_back(member->id);
}

void dispatcher::pump(time_point now) {
  std::vector<member_state*> members;
  for (auto id : changed_members_) {
    auto* member = roster_.find(id);
    if (member == nullptr) continue;
    if (!offering_.empty()) members.push_back(member);
    while (auto next = member->box.pop()) {
      auto* owner = find_call(next->call);
      if (owner != nullptr) --owner->queued;
      changed_calls_.push_back(next->call);
      launch(*member, owner, *next, next->message, now);
    }
  }
  changed_members_.clear();
  std::erase_if(offering_, [&](call_id id) {
    auto* x = find_call(id);
    if (x != nullptr) hand_out(*x, members, now);
    return x == nullptr || x->parts().waiting() == 0;
  });
}

void dispatcher::hand_out(call& x, std::span<member_state* const> members, time_point now) {
  // In rounds, so that every member has work before any has a second part.
  for (bool taken = true; std::exchange(taken, false);) {
    for (auto* member : members) {
      if (x.is_interrupted() || !has_room(*member, x.rule())) continue;
      auto part = x.parts().take(member->id, now);
      if (!part) continue;
      taken = true;
      changed_calls_.push_back(x.id());
      if (auto next = x.make_letter(*part, *member)) launch(*member, &x, *next, next->message, now);
    }
  }
}

void dispatcher::hedge(call& x, time_point now) {
  for (const auto& member : roster_.members()) {
    if (member->box.load() > 0 || !has_room(*member, x.rule())) continue;
    auto copy = x.parts().take_over(member->id, now);
    if (!copy) continue;
    roster_.find(copy->straggler)->stats.tasks_hedged += copy->what.count;
    changed_calls_.push_back(x.id());
    if (auto next = x.make_letter(copy->what, *member)) launch(*member, &x, *next, next->message, now);
  }
  // The longer the wait has been, the less often it is worth a look.
  using duration = time_point::duration;
  x.next_hedge = now + std::max<duration>({x.rule().retry->patience / 2, (now - *x.tail_began) / 8,
                                           std::chrono::microseconds{500}});
}

void dispatcher::launch(member_state& member, call* owner, const errand& what, const caf::message& message,
                        time_point now) {
  if (owner != nullptr) ++owner->flying;
  ticket id{member.id, member.box.launch(what, now)};
  outgoing_.push_back({id, &member.info, what.call, what.route, message, what.rule->is_farm()});
}

void dispatcher::flush() {
  auto by_call = [](const delivery& x, const delivery& y) { return x.call < y.call; };
  if (!std::is_sorted(outgoing_.begin(), outgoing_.end(), by_call)) {
    std::stable_sort(outgoing_.begin(), outgoing_.end(), by_call);
  }
  for (auto first = outgoing_.begin(); first != outgoing_.end();) {
    auto last = std::upper_bound(first, outgoing_.end(), *first, by_call);
    out_.send({first, last});
    first = last;
  }
  outgoing_.clear();
}

void dispatcher::revisit(call& x, time_point now) {
  const auto& rule = x.rule();
  x.review();
  std::optional<caf::expected<caf::message>> result;
  if (x.is_decided() && !x.is_concluded()) result.emplace(x.conclude(roster_));
  for (auto& partial : x.partials()) out_.stream(x.id(), std::move(partial));
  x.partials().clear();
  if (result) out_.respond(x.id(), std::move(*result));

  if (!x.is_concluded()) {
    if (rule.retry && rule.retry->hedge && !rule.retained && x.is_started() && x.parts().waiting() == 0 &&
        !x.tail_began) {
      x.tail_began = now;
      x.next_hedge = now + rule.retry->patience / 2;
      wake_at(*x.next_hedge);
    }
    return;
  }
  x.next_hedge.reset();
  if (!rule.retained) {
    if (!rule.runs_to_completion || x.is_interrupted()) {
      cancel_remaining(x);
    } else if (x.unsent() > 0) {
      return;
    }
  }
  if (!x.is_started()) std::erase(backlog_, x.id());
  calls_.erase(x.id());
}

void dispatcher::cancel_remaining(call& x) {
  if (x.queued == 0 && x.flying == 0) return;
  if (x.route().multicast) out_.abort_transfers(x.id());
  for (const auto& member : roster_.members()) {
    member->box.drop_queued(x.id());
    for (const auto& flight : member->box.flights()) {
      if (flight.what.call == x.id()) out_.withdraw(member->info, {member->id, flight.serial}, x.rule());
    }
    if (x.queued > 0) changed_members_.push_back(member->id);
  }
}

void dispatcher::wake_at(time_point when) { wakeup_ = wakeup_ ? std::min(*wakeup_, when) : when; }

call* dispatcher::find_call(call_id id) {
  auto found = calls_.find(id);
  return found != calls_.end() ? &found->second : nullptr;
}

}  // namespace grp::detail
