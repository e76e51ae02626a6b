#include "tests/multicast/simulator/network.hpp"

namespace grp::multicast::simulator {
namespace {

using namespace detail;

constexpr std::size_t datagram_headers = 42, frames_in_flight = 16;
constexpr duration uplink_queue = 2ms, link_retry = 200ms;

/// On an idle link, a count of packets alone would make a burst outlast the timeout.
constexpr duration longest_burst = 2s;

/// TCP's headers, at 66 bytes for each 1448.
std::size_t frame_wire_size(std::size_t size) { return size + (size / 1448 + 1) * 66; }

}  // namespace

void world::at(duration when, std::function<void()> action) {
  events_.push({std::max(when, now_), scheduled_++, std::move(action)});
}

void world::run_until(duration limit) {
  while (!events_.empty() && events_.top().when <= limit) {
    now_ = events_.top().when;
    const auto action = std::move(events_.top().action);
    events_.pop();
    action();
  }
}

byte_span station::add_datagram(endpoint to, std::size_t size) {
  auto sealed = std::make_shared<std::vector<std::byte>>(size);
  net_.time.at(through_uplink(size + datagram_headers), [this, to, sealed] {
    if (!to.host.is_multicast()) return net_.at(to).forward(*this, sealed);
    if (net_.time.chance(net_.shared_loss)) return;
    for (auto* other : net_.stations)
      if (other->in_group() && !other->plan_.without_multicast.contains(net_.time.now()))
        other->forward(*this, sealed);
  });
  return *sealed;
}

bool station::has_room() {
  if (uplink_free_ - net_.time.now() < uplink_queue) return true;
  poll_by(uplink_free_ - uplink_queue / 2);
  return false;
}

void station::forward(const station& from, const packet_ptr& sealed) {
  auto& time = net_.time;
  if (!from.reaches(*this)) return;
  if (port_free_ - time.now() > time_for(plan_.buffer_bytes)) {
    ++dropped_packets;
    return;
  }
  const auto arrives = through_port(sealed->size() + datagram_headers);
  if (time.chance(plan_.burst)) {
    burst_left_ = 1 + static_cast<int>(time.random() % 40);
    burst_ends_ = time.now() + longest_burst;
  }
  if (burst_left_ > 0 && burst_left_-- && time.now() < burst_ends_) return;
  if (time.chance(plan_.loss)) return;
  do {
    const auto jitter = std::chrono::duration_cast<duration>(plan_.jitter * time.uniform());
    time.at(arrives + jitter, [this, sealed] { receive(sealed); });
  } while (time.chance(plan_.duplicate));
}

link_state station::state(const peer& to) {
  auto& pipe = links_[to.member];
  if (!pipe) pipe = std::make_shared<link>(link{&net_.at(to.where)});
  if (pipe->broken) return link_state::broken;
  return pipe->frames.size() < frames_in_flight && !pipe->stalled ? link_state::ready : link_state::busy;
}

byte_span station::add_frame(member_id to, std::size_t size) {
  const auto pipe = links_.at(to);
  pipe->frames.push(std::make_shared<std::vector<std::byte>>(size));
  net_.time.at(through_uplink(frame_wire_size(size)), [this, pipe, size] {
    net_.time.at(pipe->to->through_port(frame_wire_size(size)), [this, pipe] {
      if (!pipe->stalled) deliver_frames(pipe, 1);
    });
  });
  return *pipe->frames.back();
}

void station::deliver_frames(const std::shared_ptr<link>& pipe, std::size_t count) {
  if (pipe->broken || !is_up()) return;
  pipe->stalled = !reaches(*pipe->to);
  if (pipe->stalled)
    return net_.time.at(net_.time.now() + link_retry,
                        [this, pipe] { deliver_frames(pipe, frames_in_flight); });
  pipe->broken = !pipe->to->is_up();
  for (; count > 0 && !pipe->frames.empty(); --count, pipe->frames.pop())
    pipe->to->receive(pipe->frames.front());
  poll();
}

void station::close(member_id to) {
  if (const auto entry = links_.extract(to)) entry.mapped()->broken = true;
}

void station::close_all_links() {
  while (!links_.empty()) close(links_.begin()->first);
}

void station::receive(const packet_ptr& sealed) {
  if (!is_up()) return;
  on_packet(*sealed);
  poll();
}

void station::poll() {
  if (!is_up()) return;
  if (const auto next = on_poll(); next != never) poll_by(next - world::origin);
}

void station::poll_by(duration when) {
  if (when >= next_poll_) return;
  next_poll_ = when;
  net_.time.at(when, [this, when] {
    if (next_poll_ != when) return;
    next_poll_ = forever;
    poll();
  });
}

bool station::is_up() const { return interval{plan_.starts, plan_.dies}.contains(net_.time.now()); }

bool station::reaches(const station& other) const {
  return plan_.partitioned.contains(net_.time.now()) == other.plan_.partitioned.contains(net_.time.now());
}

duration station::time_for(std::size_t bytes) const {
  return duration(static_cast<duration::rep>(bytes * 8e9 / plan_.bits_per_second));
}

duration station::through_uplink(std::size_t bytes) {
  wire_bytes += bytes;
  uplink_free_ = std::max(uplink_free_, net_.time.now()) + time_for(bytes);
  return uplink_free_ + plan_.delay;
}

duration station::through_port(std::size_t bytes) {
  port_free_ = std::max(port_free_, net_.time.now()) + time_for(bytes);
  return port_free_ + plan_.delay;
}

}  // namespace grp::multicast::simulator
