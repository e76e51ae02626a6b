#include "multicast/protocol/receiver_session.hpp"

#include "multicast/protocol/congestion_window.hpp"

namespace grp::multicast::detail {
namespace {

/// How long a new receiver listens for the group before it reports that it hears nothing.
constexpr duration probe_time = 100ms;

/// The least time between acknowledgements that no packet count calls for. It is shorter for the last
/// repairs, when the link is idle and only the round trips take time.
constexpr duration ack_interval = 10ms, tail_ack_interval = 3ms;

/// The first report is answered only once the others have reported too.
constexpr duration first_report_repeat = 60ms, report_repeat = 20ms;

/// How long a session outlives the sender's last sign when it has nothing left to gain.
constexpr duration linger = 2s;

/// Flushing a large file can take far longer than a network should.
constexpr int sink_timeouts = 6;

}  // namespace

void receiver_session::loss_meter::on_packet(packet_number number) {
  if (seen_ == 0) interval_start_ = number - 1;
  seen_ = std::max(seen_, number);
  ++received_;
  if (seen_ / loss_interval == interval_start_ / loss_interval) return;
  const auto expected = seen_ - interval_start_;
  const auto lost = expected - std::min(expected, received_);
  thousandths_ = static_cast<std::uint16_t>(1000 * lost / std::max(expected, loss_interval));
  interval_start_ = seen_;
  received_ = 0;
}

receiver_session::receiver_session(receiver_settings settings, secure_wire& wire, block_sink& sink,
                                   time_point now)
    : settings_(std::move(settings)),
      limits_(std::chrono::milliseconds(settings_.offer.timeout_ms)),
      wire_(wire),
      sink_(sink),
      sender_{member_id::sender, 0, settings_.sender, {}},
      head_(wire, store_, limits_),
      began_(now),
      sender_alive_(now),
      lane_worked_(now),
      sink_worked_(now) {}

bool receiver_session::on_packet(byte_view sealed, time_point now) {
  const auto got = wire_.open(sealed);
  if (!got) return false;
  const auto& content = got->content;
  if (got->from == member_id::sender) sender_alive_ = now;
  if (got->route == path::group) {
    group_.on_packet(got->number);
    group_heard_ = now;
  } else if (got->route != path::offer && got->from == parent_.member && carries_my_lane(got->route)) {
    parent_seen_ = std::max(parent_seen_, got->number);
    if (got->route == path::link) lane_worked_ = now;
  }

  if (const auto* data = std::get_if<data_packet>(&content)) {
    // A relay's former parent may still be sending, with the floor of another lane.
    if (got->route != path::link || got->from == parent_.member) on_data(got->route, *data, now);
  } else if (const auto* ack = std::get_if<ack_packet>(&content)) {
    if (head_.on_ack(got->from, *ack, now)) head_.repair(got->from, ack->requests, shard_size_);
  } else if (const auto* tick = std::get_if<tick_packet>(&content)) {
    if (got->route == path::group || got->from == parent_.member) on_tick(got->route, *tick, now);
  } else if (const auto* assignment = std::get_if<assignment_packet>(&content)) {
    on_assignment(*assignment, now);
  } else if (const auto* piece = std::get_if<loose_packet>(&content)) {
    on_loose(*piece);
  } else if (const auto* close = std::get_if<close_packet>(&content)) {
    ended_ = close->reason.ok() ? status{status_code::cancelled, "the sender has finished"} : close->reason;
  } else if (std::holds_alternative<offer_packet>(content)) {
    // The sender has this receiver in no lane, and asks whether it is there.
    has_news_ = has_news_ || serial_ > 0;
  }
  return true;
}

void receiver_session::on_consumed(block_index blocks, time_point now) {
  consumed_ = blocks;
  sink_worked_ = now;
}

void receiver_session::on_result(status result) {
  if (result_) return;
  // The report must fit in one packet.
  result.detail.resize(std::min<std::size_t>(result.detail.size(), 600));
  result_ = std::move(result);
  has_news_ = true;
}

void receiver_session::on_assignment(const assignment_packet& assignment, time_point now) {
  if (assignment.challenge != settings_.challenge || assignment.epoch < epoch_) return;
  answered_serial_ = std::max(answered_serial_, assignment.serial);
  owes_reply_ = owes_reply_ || assignment.wants_reply;
  if (!welcomed_) sink_.open();
  welcomed_ = true;
  if (assignment.epoch == epoch_) return;

  if (assignment.lane != lane_ && (is_relay(lane_) || is_relay(assignment.lane))) {
    // Shards of a link and of the group differ in size, so partial blocks cannot be carried over.
    store_.rebase(assignment.lane == lane_id::none ? store_.floor() : assignment.floor);
    sent_ = 0;
  }
  const auto parent = assignment.parent.value_or(sender_);
  if (assignment.lane != lane_ || parent != parent_) {
    lane_worked_ = now;
    parent_seen_ = 0;
  }
  epoch_ = assignment.epoch;
  lane_ = assignment.lane;
  parent_ = parent;
  shard_size_ = std::max<std::size_t>(assignment.shard_size, min_shard_size);
  head_.set_children(lane_, assignment.children, now);
  ack_now_ = true;
  // The sender disregards trouble that was reported from an earlier place.
  has_news_ = has_news_ || reported_.stuck || !reported_.silent_children.empty() ||
              (lane_ == lane_id::multicast && !reported_.hears_group);
}

void receiver_session::on_data(path route, const data_packet& data, time_point now) {
  if (!carries_my_lane(route) || data.above_floor > data.block) return;
  const bool had_holes = has_holes();
  store_.advance(data.block - data.above_floor);
  const auto needed = store_.needed();
  const bool of_use = store_.accept(data);
  if (route == path::link) {
    sender_alive_ = now;
    sent_ = std::max(sent_, data.block + 1);
  } else if (route == path::group) {
    const bool is_last = (data.shard + 1) * data.bytes.size() >= data.block_size;
    sent_ = std::max(sent_, data.block + is_last);
    stride_log_ = std::min<unsigned>(data.stride_log, 16);
    group_is_idle_ = false;
  } else {
    was_repaired_ = true;
  }
  if (route != path::link && (!had_holes || (of_use && data.block == needed))) lane_worked_ = now;
  // Before a later packet can raise the floor, which a receiver in no lane does not hold back.
  if (store_.needed() != needed) hand_over(now);
}

void receiver_session::on_tick(path route, const tick_packet& tick, time_point now) {
  if (!carries_my_lane(route)) return;
  if (route == path::direct) {
    // It ends a batch of repairs, so the next can be asked for.
    ack_now_ = ack_now_ || (was_repaired_ && has_holes());
    return;
  }
  if (route == path::link) {
    sender_alive_ = std::max(sender_alive_, now - std::chrono::milliseconds(tick.sender_quiet_ms));
  } else {
    if (!has_holes()) lane_worked_ = now;
    sent_ = std::max(sent_, tick.sent);
    group_is_idle_ = true;
  }
  store_.advance(tick.floor);
}

void receiver_session::on_loose(const loose_packet& piece) {
  if (!welcomed_ || result_ || piece.size > max_best_effort_size) return;
  if (piece.offset == 0 && piece.serial > loose_serial_) {
    loose_serial_ = piece.serial;
    loose_.emplace();
  }
  if (!loose_ || piece.serial != loose_serial_ || piece.offset != loose_->size()) return;
  loose_->insert(loose_->end(), piece.bytes.begin(), piece.bytes.end());
  if (loose_->size() < piece.size) return;
  sink_.push_loose(std::move(*loose_));
  loose_.reset();
}

time_point receiver_session::poll(time_point now) {
  agenda plan(now);
  check_for_end(plan);
  if (ended_) return never;
  hand_over(now);
  if (is_relay(lane_)) head_.relay(plan, now - sender_alive_);
  if (lane_ != lane_id::none) acknowledge(plan);
  report(plan);
  plan.due(now + heartbeat);
  return plan.next();
}

void receiver_session::hand_over(time_point now) {
  while (welcomed_ && !result_ && handed_ - consumed_ < block_span) {
    auto next = store_.whole(handed_);
    if (!next) return;
    if (handed_++ == consumed_) sink_worked_ = now;
    sink_.push(std::move(next));
  }
}

void receiver_session::acknowledge(agenda& plan) {
  const auto now = plan.now();
  const auto self = settings_.offer.member;
  const summary own{roll_mark(self, epoch_),
                    {group_.seen(), group_.seen(), self},
                    {consumed_, consumed_, self},
                    group_.thousandths()};
  const auto subtree = *head_.sum_up(own, now, packet_number{8} << stride_log_);

  // A head answers for its slowest descendant, so it sends as many of these as a leaf does.
  const bool window_moved = subtree.seen.low >> stride_log_ > acked_.seen.low >> stride_log_;
  const bool floor_moved = subtree.consumed.low > acked_.consumed.low &&
                           (subtree.consumed.low >= sent_ || subtree.consumed.low >= acked_.consumed.low + 8);
  const bool has_more = subtree != acked_ || parent_seen_ != acked_parent_seen_ || has_holes();
  const auto interval = has_holes() && group_is_idle_ ? tail_ack_interval : ack_interval;
  if (ack_now_ || window_moved || floor_moved || (has_more && plan.due(acked_at_ + interval)))
    ack_repeat_.start(now, ack_interval);
  else if (!ack_repeat_.fire(plan, heartbeat))
    return;

  ack_packet ack{lane_, group_.seen(), parent_seen_, store_.needed(), subtree, {}};
  if (has_holes()) ack.requests = store_.requests(sent_);
  wire_.send_direct(parent_, ack);
  acked_ = subtree;
  acked_parent_seen_ = parent_seen_;
  acked_at_ = now;
  ack_now_ = was_repaired_ = false;
  plan.due(now + interval);
}

condition receiver_session::current_condition(time_point now) const {
  condition state;
  state.hears_group = wants_group() && group_heard_ && now - *group_heard_ < limits_.deaf;
  if (lane_ == lane_id::none) return state;
  const bool left_behind = !result_ && handed_ < store_.floor();
  const bool starved = (is_relay(lane_) || has_holes()) && now - lane_worked_ > limits_.stuck;
  state.stuck = left_behind || starved;
  state.silent_children = head_.silent_children(now);
  return state;
}

void receiver_session::report(agenda& plan) {
  const auto now = plan.now();
  const bool first = serial_ == 0;
  if (first && !result_ && settings_.offer.group && !group_heard_ && !plan.due(began_ + probe_time)) return;
  auto state = current_condition(now);
  // Leaving the group for a relay lane is no news to the sender.
  if (!wants_group()) reported_.hears_group = false;
  if (first || has_news_ || state != reported_) {
    ++serial_;
    reported_ = std::move(state);
    const auto wait = first ? first_report_repeat : report_repeat;
    report_repeat_.start(now, wait);
    plan.due(now + wait);
  } else if (!(answered_serial_ < serial_ && report_repeat_.fire(plan, heartbeat)) && !owes_reply_) {
    return;
  }
  wire_.send_direct(sender_,
                    report_packet{settings_.challenge, serial_, answered_serial_ < serial_, epoch_, handed_,
                                  settings_.limits, settings_.fabric_address, reported_, result_});
  has_news_ = owes_reply_ = false;
}

void receiver_session::check_for_end(agenda& plan) {
  if (handed_ > consumed_ && plan.now() - sink_worked_ > sink_timeouts * limits_.timeout)
    on_result({status_code::write_failed, "storing the data makes no progress"});
  const bool result_known = result_ && !has_news_ && answered_serial_ == serial_;
  const auto wait = !welcomed_ || result_known ? std::min(linger, limits_.timeout) : limits_.timeout;
  if (!ended_ && plan.due(sender_alive_ + wait))
    ended_ = status{status_code::unreachable, "the sender has fallen silent"};
}

}  // namespace grp::multicast::detail
