#include "multicast/protocol/repair_head.hpp"

namespace grp::multicast::detail {
namespace {

/// Fits a stock socket buffer beside the multicast window.
constexpr std::size_t repair_batch_bytes = 64 * 1024;

/// Relays pass on each shard as it arrives, so a hop delays the stream by this much and not by a block.
constexpr std::size_t link_shard_size = max_frame_size - data_header_size - envelope_size;

/// A child that has been quiet for this long stops pacing the group, well before it is taken for dead.
constexpr duration pacing_silence = 250ms;

constexpr duration reconnect_delay = 100ms;

/// In thousandths: more than a link loses unless it overflows.
constexpr std::uint16_t overflow_loss = 300;

void widen(spread& into, const spread& other) {
  if (other.low < into.low) into = {other.low, into.high, other.laggard};
  into.high = std::max(into.high, other.high);
}

}  // namespace

std::uint32_t roll_mark(member_id member, std::uint32_t epoch) {
  // The finaliser of SplitMix64.
  std::uint64_t x = std::uint64_t{epoch} << 16 | static_cast<std::uint16_t>(member);
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return static_cast<std::uint32_t>(x ^ x >> 31);
}

void repair_head::set_children(lane_id lane, const std::vector<peer>& children, time_point now) {
  std::erase_if(children_, [&](const child& old) {
    if (lane == lane_ && std::find(children.begin(), children.end(), old.who) != children.end()) return false;
    wire_.links().close(old.who.member);
    return true;
  });
  for (const auto& who : children)
    if (!find(who.member)) children_.push_back({who, now});
  lane_ = lane;
}

bool repair_head::on_ack(member_id from, const ack_packet& ack, time_point now) {
  auto* sender = find(from);
  if (!sender || ack.lane != lane_) return false;
  if (ack.parent_seen != sender->echo) sender->last_progress = now;
  sender->heard = now;
  sender->subtree = ack.subtree;
  sender->needed = ack.needed;
  sender->echo = ack.parent_seen;
  return true;
}

void repair_head::repair(member_id to, std::span<const repair_request> requests, std::size_t shard_size) {
  auto* asker = find(to);
  if (!asker || requests.empty()) return;
  if (asker->echo >= asker->awaited) {
    std::size_t bytes = 0;
    for (const auto& request : requests) {
      // Until the block is whole here, parity for it is on its way to the child as well.
      if (!store_.whole(request.block)) continue;
      const bool all = request.shards.empty();
      for (std::size_t i = 0; (all || i < request.shards.size()) && bytes < repair_batch_bytes; ++i) {
        const auto data = store_.shard(request.block, all ? i : request.shards[i], shard_size);
        if (!data) break;
        asker->awaited = wire_.send_direct(asker->who, *data);
        bytes += data->bytes.size();
      }
    }
    if (bytes == 0) return;
  }
  wire_.send_direct(asker->who, tick_packet{});
}

void repair_head::relay(agenda& plan, duration sender_quiet, send_gate* gate) {
  for (auto& to : children_)
    if (to.subtree && plan.due(to.retry_at)) relay_to(to, plan, sender_quiet, gate);
}

void repair_head::relay_to(child& to, agenda& plan, duration sender_quiet, send_gate* gate) {
  const auto now = plan.now();
  if (!to.streaming) {
    to.streaming = true;
    to.next_block = to.next_shard = 0;
    to.last_progress = now;
  }
  // After an outage, a new connection is quicker than waiting out TCP's back-off.
  if (now - to.last_progress > limits_.stuck * 3 / 4) return reset_link(to, plan);
  if (const auto wanted = std::max(to.needed, store_.floor()); wanted > to.next_block) {
    to.next_block = wanted;
    to.next_shard = 0;
  }
  for (;;) {
    const auto state = wire_.links().state(to.who);
    if (state == link_state::broken) return reset_link(to, plan);
    if (state == link_state::busy) return;
    const auto data = store_.shard(to.next_block, to.next_shard, link_shard_size);
    if (!data || (gate && !gate->is_open(plan))) break;
    wire_.send_on_link(to.who.member, *data);
    to.last_frame = to.sender_known_alive = now;
    if (++to.next_shard == store_.cut(to.next_block, link_shard_size)->count) {
      ++to.next_block;
      to.next_shard = 0;
    }
  }
  // A sign of the sender's life is passed on at once. Waiting for each hop's own heartbeat would let the
  // end of a long, idle chain time out.
  if (now - sender_quiet > to.sender_known_alive + heartbeat / 2 || plan.due(to.last_frame + heartbeat)) {
    to.sender_known_alive = std::max(to.sender_known_alive, now - sender_quiet);
    const auto quiet_ms = static_cast<std::uint32_t>(sender_quiet / 1ms);
    wire_.send_on_link(to.who.member, tick_packet{0, store_.floor(), quiet_ms});
    to.last_frame = now;
    plan.due(now + heartbeat);
  }
}

void repair_head::reset_link(child& to, agenda& plan) {
  wire_.links().close(to.who.member);
  to.streaming = false;
  to.retry_at = plan.now() + reconnect_delay;
  plan.due(to.retry_at);
}

bool repair_head::relayed_up_to(block_index index) const {
  return std::any_of(children_.begin(), children_.end(),
                     [&](const child& one) { return one.streaming && one.next_block >= index; });
}

std::optional<summary> repair_head::sum_up(std::optional<summary> own, time_point now,
                                           packet_number window) const {
  auto total = own;
  for (const auto& one : children_) {
    if (!one.subtree) continue;
    auto part = *one.subtree;
    if (now - one.heard > pacing_silence) {
      part.seen = {UINT64_MAX, 0, {}};
      part.loss = 0;
    }
    if (!total) {
      total = part;
      continue;
    }
    total->roll += part.roll;
    total->loss = std::max(total->loss, part.loss);
    widen(total->seen, part.seen);
    widen(total->consumed, part.consumed);
  }
  // Whoever is behind a slow parent lags too, so the blame goes to the topmost member that lags.
  if (own && own->consumed.low <= total->consumed.low + block_span / 4)
    total->consumed.laggard = own->consumed.laggard;
  // A parent's narrow link delays and drops its children's acknowledgements.
  if (own && (own->seen.low <= total->seen.low + window || own->loss >= overflow_loss))
    total->seen.laggard = own->seen.laggard;
  return total;
}

std::vector<member_id> repair_head::silent_children(time_point now) const {
  std::vector<member_id> silent;
  for (const auto& one : children_)
    if (now - one.heard > limits_.silence) silent.push_back(one.who.member);
  return silent;
}

repair_head::child* repair_head::find(member_id member) {
  for (auto& one : children_)
    if (one.who.member == member) return &one;
  return nullptr;
}

}  // namespace grp::multicast::detail
