#include "multicast/protocol/sender_session.hpp"

namespace grp::multicast::detail {
namespace {

/// How long the start waits for a further receiver. Later ones catch up.
constexpr duration gather_time = 30ms;

constexpr duration first_resend = 10ms, longest_resend = 200ms;

/// Offers and assignments go out in rounds, so that the answers of a large group do not come at once.
constexpr duration round_interval = 1ms;
constexpr std::uint64_t round_bytes = 4096;

/// Falling silent is one strike against a member, and being stuck in its lane is two.
constexpr int strikes_to_leave_group = 2, strikes_to_stand_alone = 4;

/// Each lane holds a span of blocks, so this bounds the sender's memory. Further receivers wait.
constexpr std::size_t max_relay_lanes = 8;

/// A new chain keeps old blocks for this long, as receivers tend to lose multicast together.
constexpr duration chain_gather_time = 1s;

/// Best-effort messages wait this long for receivers that have not taken their places.
constexpr duration loose_hold = 250ms;

/// Nothing answers a close, so it is sent several times.
constexpr int close_copies = 3;

status no_answer(bool ever_answered) {
  return {status_code::unreachable,
          ever_answered ? "it stopped answering"
                        : "no answer; is it running, with the same key, and is its UDP port open?"};
}

}  // namespace

sender_session::sender_session(sender_settings settings, secure_wire& wire, block_source& source,
                               sender_events& events, time_point now)
    : settings_(std::move(settings)),
      wire_(wire),
      events_(events),
      cap_(wire, settings_.max_bits_per_second),
      context_{wire, source, cap_, patience(settings_.timeout)},
      unplaced_(settings_.receivers.size()),
      unfinished_(unplaced_),
      heard_(now) {
  for (const auto where : settings_.receivers) {
    member next{.who = {static_cast<member_id>(members_.size() + 1), 0, where, {}}, .heard = now};
    next.resend.start(now - first_resend / 2, first_resend / 2);
    unsettled_.insert(next.who.member);
    members_.push_back(std::move(next));
  }
  if (settings_.via == transport::automatic || settings_.via == transport::udp)
    multicast_ = std::make_unique<multicast_lane>(context_, settings_.multicast);
}

void sender_session::on_packet(byte_view sealed, time_point now) {
  auto got = wire_.open(sealed);
  if (!got || !is_member(got->from)) return;
  ++feedback_packets_;
  heard_ = now;
  auto& from = at(got->from);
  if (auto* report = std::get_if<report_packet>(&got->content)) on_report(from, std::move(*report), now);
  if (const auto* ack = std::get_if<ack_packet>(&got->content); ack && from.place)
    from.place->on_ack(got->from, *ack, now);
}

void sender_session::abandon(endpoint receiver, const status& reason, time_point now) {
  for (auto& one : members_)
    if (one.who.where == receiver && !one.result) expel(one, reason, now);
}

void sender_session::abandon_all(const status& reason) {
  for (auto& one : members_) settle(one, reason);
}

time_point sender_session::poll(time_point now) {
  agenda plan(now);
  if (plan.due(heard_ + context_.limits.timeout))
    for (auto& one : members_) settle(one, no_answer(one.report.has_value()));
  if (!finished()) {
    if (!started_ && (answered_ == members_.size() || plan.due(start_at_))) start(now);
    retire_lanes(now);
    // Assignments go first, so that a receiver knows its place when the data arrives.
    if (!unsettled_.empty() && plan.due(next_round_)) {
      const auto budget = wire_.bytes_sent() + round_bytes;
      for (const auto id : std::vector(unsettled_.begin(), unsettled_.end())) {
        if (wire_.bytes_sent() >= budget) break;
        attend(at(id), plan);
      }
      if (wire_.bytes_sent() >= budget || unsettled_.size() > 16) next_round_ = now + round_interval;
      plan.due(next_round_);
    }
    poll_lanes(plan);
    update_progress(now);
    send_loose(plan);
  }
  if (finished())
    for (auto& one : members_)
      if (!one.dismissed) dismiss(one);
  plan.due(now + (unsettled_.empty() && !lanes_may_retire_ ? heartbeat : first_resend));
  return plan.next();
}

bool sender_session::is_member(member_id id) const {
  return id != member_id::sender && static_cast<std::size_t>(id) <= members_.size();
}

std::vector<lane*> sender_session::lanes() const {
  std::vector<lane*> all;
  if (multicast_) all.push_back(multicast_.get());
  for (const auto& one : relays_) all.push_back(one.chain.get());
  return all;
}

// -- membership ---------------------------------------------------------------------------------------

void sender_session::on_report(member& from, report_packet report, time_point now) {
  if (from.dismissed) return dismiss(from);
  if (!from.report) {
    ++answered_;
    if (!started_) start_at_ = now + gather_time;
  } else if (from.report->challenge != report.challenge) {
    // The receiver was restarted and has lost what it had.
    if (from.result) return expel(from, *from.result, now);
    leave(from, now);
  } else if (report.serial < from.report->serial) {
    return;
  }
  from.heard = now;
  from.report_unanswered = from.report_unanswered || report.wants_reply;
  if (report.epoch == from.epoch) from.unconfirmed_since.reset();
  from.report = std::move(report);
  unsettled_.insert(from.who.member);

  if (const auto& result = from.report->result) {
    if (!result->ok() || !from.place) return expel(from, *result, now);
    settle(from, *result);
  }
  if (from.place) heed_condition(from, now);
  if (started_ && !from.place && !from.dismissed) place(from, now);
}

void sender_session::heed_condition(member& from, time_point now) {
  const auto& report = *from.report;
  if (report.epoch < from.who.joined) return;
  if (report.epoch == from.epoch)
    for (const auto child : from.place->layout().children(from.who.member)) {
      const auto& silent = report.state.silent_children;
      if (std::find(silent.begin(), silent.end(), child) != silent.end())
        accuse(at(child), now);
      else
        at(child).accused_since.reset();
    }

  const bool deaf = from.place == multicast_.get() && !report.state.hears_group;
  if (!deaf && !report.state.stuck) return from.cut_off_since.reset();
  if (from.result) return expel(from, *from.result, now);
  if (from.strikes >= strikes_to_stand_alone) {
    // There is nowhere better to move it.
    if (!from.cut_off_since) from.cut_off_since = now - context_.limits.stuck;
    return;
  }
  if (!deaf) from.strikes += strikes_to_leave_group;
  leave(from, now);
}

void sender_session::attend(member& one, agenda& plan) {
  const auto now = plan.now();
  const auto& limits = context_.limits;
  if (one.unconfirmed_since && now - std::max(*one.unconfirmed_since, one.heard) > limits.silence)
    suspect(one, now);
  if (one.accused_since && now - *one.accused_since > limits.stuck) suspect(one, now);
  if (!one.dismissed && !one.place && now - one.heard > limits.timeout)
    return expel(one, no_answer(one.report.has_value()), now);
  if (!one.dismissed && one.cut_off_since && now - *one.cut_off_since > limits.timeout &&
      (one.place || now - one.heard < limits.silence)) {
    const auto what = one.place ? "it answers, but no " + std::string(to_string(one.via)) + " link reaches it"
                                : "it answers, but multicast does not reach it";
    return expel(one, {status_code::transport_failed, what}, now);
  }
  if (one.dismissed || (!started_ && one.report)) {
    unsettled_.erase(one.who.member);
  } else if (one.report_unanswered) {
    send_assignment(one);
    one.resend.start(now, one.place ? first_resend : longest_resend);
  } else if (!one.place) {
    if (one.resend.fire(plan, longest_resend)) send_offer(one);
  } else if (one.unconfirmed_since) {
    if (one.resend.fire(plan, heartbeat / 2)) send_assignment(one);
  } else if (!one.cut_off_since && !one.accused_since) {
    unsettled_.erase(one.who.member);
  }
}

/// After each change, a chain's floor waits for a round trip through all of it, so a long one would stand
/// still if every burst of loss cost it a member. A relay is therefore asked first whether it is there.
void sender_session::accuse(member& one, time_point now) {
  if (!is_relay(one.place->id())) return suspect(one, now);
  if (one.accused_since) return;
  one.accused_since = now;
  if (!one.unconfirmed_since) one.unconfirmed_since = now - context_.limits.silence * 3 / 4;
  one.resend.start(now - first_resend / 2, first_resend / 2);
  unsettled_.insert(one.who.member);
}

void sender_session::suspect(member& one, time_point now) {
  if (one.result) return expel(one, *one.result, now);
  ++one.strikes;
  one.heard = std::max(one.heard, now - context_.limits.silence);
  leave(one, now);
}

void sender_session::set_apart(member& straggler, time_point now) {
  // If many are slow, they are the group's speed, and a stream to each would be slower still.
  if (straggler.result || set_apart_ >= std::max<std::size_t>(1, members_.size() / 4)) return;
  ++set_apart_;
  straggler.strikes = strikes_to_stand_alone;
  straggler.heard = now;
  leave(straggler, now);
}

void sender_session::settle(member& one, const status& result) {
  if (one.result) return;
  one.result = result;
  --unfinished_;
  if (!one.place) --unplaced_;
  lanes_may_retire_ = true;
  events_.on_outcome(static_cast<std::size_t>(one.who.member) - 1, result, one.via);
}

void sender_session::expel(member& one, const status& result, time_point now) {
  settle(one, result);
  leave(one, now);
  dismiss(one);
}

void sender_session::dismiss(member& one) {
  one.dismissed = true;
  if (!one.report) return;
  for (int i = 0; i < close_copies; ++i) wire_.send_direct(one.who, close_packet{*one.result});
}

// -- lanes --------------------------------------------------------------------------------------------

void sender_session::start(time_point now) {
  started_ = true;
  start_at_ = now;
  for (const auto& one : members_)
    if (multicast_ && one.report && one.report->state.hears_group) multicast_->admit(one.report->limits);
  for (auto& one : members_)
    if (one.report && !one.result) place(one, now);
}

void sender_session::place(member& one, time_point now) {
  const auto& report = *one.report;
  unsettled_.insert(one.who.member);
  if (report.position < context_.source.first_available())
    return expel(one, {status_code::unreachable, "it was restarted, and the earlier messages are gone"}, now);
  if (settings_.via == transport::udp && !report.state.hears_group && one.strikes < strikes_to_leave_group) {
    if (!one.cut_off_since) one.cut_off_since = now;
    return;
  }
  one.cut_off_since.reset();
  if (multicast_ && report.state.hears_group && one.strikes < strikes_to_leave_group &&
      report.position >= multicast_->floor() && report.position <= multicast_->end() &&
      multicast_->admit(report.limits))
    return join(one, *multicast_, now);
  if (auto* chain = choose_relay(one, now)) join(one, *chain, now);
}

lane* sender_session::choose_relay(const member& one, time_point now) {
  const bool shared = one.strikes < strikes_to_stand_alone;
  auto position = one.report->position;
  for (const auto& other : relays_)
    if (shared && other.shared && position >= other.chain->floor() &&
        position < other.chain->floor() + block_span)
      return other.chain.get();
  if (relays_.size() == max_relay_lanes) return nullptr;
  // Others may follow it out of the multicast lane, and they can be as far back as its floor.
  if (shared && multicast_ && position < multicast_->floor() + block_span)
    position = std::min(position, std::max(multicast_->floor(), context_.source.first_available()));
  last_lane_ = static_cast<lane_id>(static_cast<std::uint32_t>(last_lane_) + 1);
  relays_.push_back({std::make_unique<relay_lane>(last_lane_, context_, position), shared, now});
  return relays_.back().chain.get();
}

void sender_session::join(member& one, lane& into, time_point now) {
  const auto relayed = settings_.via == transport::fabric ? transport::fabric : transport::tcp;
  one.via = is_relay(into.id()) ? relayed : transport::udp;
  one.place = &into;
  one.who.fabric_address = one.report->fabric_address;
  --unplaced_;
  into.layout().add(one.who.member);
  into.change_roll(one.who.member, 0, ++one.epoch);
  reassign(one, now);
  one.who.joined = one.epoch;
  if (const auto parent = into.layout().parent(one.who.member); parent != member_id::sender)
    reassign(at(parent), now);
  else
    adopt_children(into, now);
}

void sender_session::leave(member& one, time_point now) {
  auto* from = std::exchange(one.place, nullptr);
  if (!from) return;
  from->change_roll(one.who.member, one.epoch, 0);
  ++one.epoch;
  one.unconfirmed_since.reset();
  one.accused_since.reset();
  one.resend.start(now - first_resend, first_resend);
  if (!one.result) ++unplaced_;
  unsettled_.insert(one.who.member);
  for (const auto changed : from->layout().remove(one.who.member)) reassign(at(changed), now);
  adopt_children(*from, now);
  lanes_may_retire_ = true;
}

void sender_session::reassign(member& one, time_point now) {
  one.place->change_roll(one.who.member, one.epoch, one.epoch + 1);
  ++one.epoch;
  // A member that awaits a reply asks until it has one, which saves the confirmation.
  if (!one.report_unanswered && !one.unconfirmed_since) one.unconfirmed_since = now;
  one.resend.start(now - first_resend / 2, first_resend / 2);
  unsettled_.insert(one.who.member);
}

void sender_session::adopt_children(lane& of, time_point now) {
  std::vector<peer> children;
  for (const auto id : of.layout().children(member_id::sender)) children.push_back(at(id).who);
  of.head().set_children(of.id(), children, now);
}

/// Receivers that have their copy stay to serve the others, until all in their lane have theirs.
void sender_session::retire_lanes(time_point now) {
  if (!std::exchange(lanes_may_retire_, false)) return;
  for (auto* one : lanes()) {
    const auto& ids = one->layout().members();
    if (!std::all_of(ids.begin(), ids.end(), [&](member_id id) { return at(id).result.has_value(); }))
      continue;
    while (!ids.empty()) expel(at(ids.back()), {}, now);
  }
  std::erase_if(relays_, [](const relay& one) { return one.chain->layout().members().empty(); });
}

void sender_session::poll_lanes(agenda& plan) {
  const auto now = plan.now();
  if (multicast_) multicast_->set_probing(unplaced_ > 0);
  const bool gathering = std::any_of(relays_.begin(), relays_.end(), [&](const relay& one) {
    return one.shared && now < one.opened + chain_gather_time;
  });
  for (const auto& one : relays_) {
    if (!one.chain->should_rotate(now)) continue;
    auto& first = at(one.chain->layout().members().front());
    if (first.result) continue;
    leave(first, now);
    join(first, *one.chain, now);
  }
  // Taking turns shares a capped rate among the lanes.
  const auto all = lanes();
  ++first_lane_polled_;
  for (std::size_t i = 0; i < all.size(); ++i) {
    auto* one = all[(first_lane_polled_ + i) % all.size()];
    for (const auto child : one->head().silent_children(now))
      if (at(child).place == one) suspect(at(child), now);
    const auto straggler = one->poll(plan, unplaced_ > 0 || (gathering && is_relay(one->id())));
    if (straggler && is_member(*straggler) && at(*straggler).place == one) set_apart(at(*straggler), now);
  }
}

void sender_session::update_progress(time_point now) {
  if (!started_ || finished()) return;
  block_index consumed = UINT64_MAX, fetched = UINT64_MAX;
  for (auto* one : lanes()) {
    if (one->layout().members().empty()) continue;
    const auto done = one->consumed(now);
    if (!done) return;
    consumed = std::min(consumed, *done);
    fetched = std::min(fetched, one->end());
  }
  all_accounted_for_ = all_accounted_for_ || unplaced_ == 0;
  // A member outside the lanes is known to have no more than everyone had when it left.
  if (unplaced_ > 0) return;
  context_.source.release_before(std::min(consumed, fetched));
  if (consumed <= progress_) return;
  progress_ = consumed;
  events_.on_progress(progress_);
}

// -- packets ------------------------------------------------------------------------------------------

void sender_session::send_offer(const member& to) {
  offer_packet offer;
  offer.member = to.who.member;
  offer.addressee = to.who.where;
  if (multicast_) offer.group = settings_.multicast.group;
  if (settings_.via == transport::fabric) offer.fabric_provider = settings_.fabric_provider;
  offer.name = settings_.name;
  offer.size = settings_.size;
  offer.timeout_ms = static_cast<std::uint32_t>(context_.limits.timeout / 1ms);
  wire_.send_offer(offer);
}

void sender_session::send_assignment(member& to) {
  assignment_packet assignment;
  assignment.challenge = to.report->challenge;
  assignment.serial = to.report->serial;
  assignment.epoch = to.epoch;
  assignment.wants_reply = to.unconfirmed_since.has_value();
  if (auto* in = to.place) {
    assignment.lane = in->id();
    assignment.floor = in->floor();
    if (multicast_) assignment.shard_size = static_cast<std::uint32_t>(multicast_->shard_size());
    if (const auto parent = in->layout().parent(to.who.member); parent != member_id::sender)
      assignment.parent = at(parent).who;
    for (const auto child : in->layout().children(to.who.member))
      assignment.children.push_back(at(child).who);
  }
  wire_.send_direct(to.who, assignment);
  to.report_unanswered = false;
}

void sender_session::send_loose(agenda& plan) {
  if (!started_ || settings_.size || !(all_accounted_for_ || plan.due(start_at_ + loose_hold))) return;
  while (wire_.datagrams().has_room() && cap_.is_open(plan)) {
    const auto message = context_.source.take_loose();
    if (!message) return;
    loose_packet piece{++loose_serial_, static_cast<std::uint32_t>(message->size()), 0, {}};
    do {
      const auto rest = byte_view(*message).subspan(piece.offset);
      piece.bytes = rest.first(std::min(rest.size(), min_shard_size));
      if (multicast_ && !multicast_->layout().members().empty()) multicast_->send_to_group(piece, plan.now());
      for (const auto& one : relays_)
        for (const auto id : one.chain->layout().members()) wire_.send_direct(at(id).who, piece);
      piece.offset += piece.bytes.size();
    } while (piece.offset < piece.size);
  }
}

}  // namespace grp::multicast::detail
