#include "multicast/protocol/multicast_lane.hpp"

namespace grp::multicast::detail {
namespace {

/// The most children of the sender and of each repair head.
constexpr std::size_t fan_out = 4;

constexpr duration probe_interval = 10ms;

/// The pause before the first tick. While the window is full, acknowledgements usually end it sooner.
constexpr duration idle_tick = 1ms, blocked_tick = 10ms;

}  // namespace

multicast_lane::multicast_lane(const lane_context& context, const multicast_settings& settings)
    : lane(lane_id::multicast, context, fan_out, 0), settings_(settings) {}

bool multicast_lane::admit(const capacity& receiver) {
  if (receiver.datagram_size < settings_.datagram_size) {
    if (end() > 0 || !layout().members().empty() || receiver.datagram_size < min_datagram_size) return false;
    settings_.datagram_size = receiver.datagram_size;
  }
  socket_bytes_ = std::min<std::size_t>(socket_bytes_, receiver.socket_bytes);
  window_.set_path(settings_.datagram_size, socket_bytes_);
  return true;
}

void multicast_lane::send_to_group(const packet& content, time_point now) {
  window_.on_sent(context_.wire.send_to_group(settings_.group, content), now);
}

void multicast_lane::on_ack(member_id from, const ack_packet& ack, time_point now) {
  if (!head_.on_ack(from, ack, now)) return;
  window_.on_ack(*head_.sum_up({}, now), watch_.mode(), now);
  if (watch_.mode() == pacing::by_fastest) return;

  std::vector<repair_request> for_unicast;
  for (const auto& request : ack.requests) {
    // Parity goes ahead of new data, but must not flood a path that is losing most of it.
    if (window_.in_flight() >= 2 * window_.size()) break;
    if (!send_parity(request, ack.group_seen, now)) for_unicast.push_back(request);
  }
  head_.repair(from, for_unicast, shard_size());
}

bool multicast_lane::send_parity(const repair_request& request, packet_number seen, time_point now) {
  const auto whole = store_.whole(request.block);
  if (!settings_.parity || !whole) return false;
  const auto cut = geometry::of(whole->size(), shard_size());
  auto& sent = parity_sent_[request.block];
  const std::size_t lacking = request.shards.empty() ? cut.count : request.shards.size();
  const std::size_t on_the_way = sent.end() - std::upper_bound(sent.begin(), sent.end(), seen);
  if (lacking <= on_the_way) return true;
  const auto first = cut.count + sent.size(), count = lacking - on_the_way;
  if (first + count > max_shards) return false;

  auto data = *store_.shard(request.block, 0, shard_size());
  for (const auto& shard : make_parity(*whole, cut, first, count)) {
    data.shard = static_cast<std::uint8_t>(shard.index);
    data.bytes = shard.bytes;
    send_shard(data, now);
    sent.push_back(window_.sent());
  }
  return true;
}

std::optional<member_id> multicast_lane::send(agenda& plan, const summary& members) {
  const bool in_use = !layout().members().empty();
  if (!in_use && !probing_) return {};
  parity_sent_.erase(parity_sent_.begin(), parity_sent_.lower_bound(floor()));
  const auto cause = in_use ? send_data(plan) : holdup::none;
  if (tick_.fire(plan, probing_ ? probe_interval : heartbeat))
    send_to_group(tick_packet{next_block_, floor()}, plan.now());
  return watch_.observe(cause, members, window_.sent(), window_.size(), plan.now());
}

holdup multicast_lane::send_data(agenda& plan) {
  // Repairs may have carried every member past what was still to be multicast.
  if (next_block_ < floor()) {
    next_block_ = floor();
    next_shard_ = 0;
  }
  while (context_.wire.datagrams().has_room() && context_.gate.is_open(plan)) {
    if (window_.in_flight() >= window_.size()) {
      window_.on_blocked();
      return holdup::window;
    }
    if (next_block_ == end() && !fetch()) return span_is_full() ? holdup::span : holdup::none;
    send_shard(*store_.shard(next_block_, next_shard_, shard_size()), plan.now());
    if (++next_shard_ == store_.cut(next_block_, shard_size())->count) {
      ++next_block_;
      next_shard_ = 0;
    }
  }
  return holdup::none;
}

void multicast_lane::send_shard(data_packet data, time_point now) {
  data.stride_log = static_cast<std::uint8_t>(window_.stride_log());
  send_to_group(data, now);
  const bool all_sent =
      next_block_ + 1 >= end() && data.shard + 1U >= store_.cut(data.block, shard_size())->count;
  tick_.start(now, all_sent ? idle_tick : blocked_tick);
}

}  // namespace grp::multicast::detail
