#pragma once

#include <functional>
#include <map>
#include <memory>
#include <queue>
#include <random>

#include "multicast/wire/network.hpp"
#include "tests/multicast/simulator/scenario.hpp"

namespace grp::multicast::simulator {

using packet_ptr = std::shared_ptr<std::vector<std::byte>>;

/// Virtual time, and the one source of chance.
class world {
 public:
  explicit world(std::uint64_t seed) : random(seed) {}

  duration now() const { return now_; }
  /// The same time, as the sessions take it.
  detail::time_point clock() const { return origin + now_; }

  void at(duration when, std::function<void()> action);
  void run_until(duration limit);

  double uniform() { return static_cast<double>(random() >> 11) * 0x1p-53; }
  bool chance(double probability) { return probability > 0 && uniform() < probability; }

  static constexpr detail::time_point origin{1h};
  std::mt19937_64 random;

 private:
  struct event {
    duration when;
    std::uint64_t order;
    mutable std::function<void()> action;

    bool operator<(const event& other) const {
      return std::tie(when, order) > std::tie(other.when, other.order);
    }
  };

  std::priority_queue<event> events_;
  std::uint64_t scheduled_ = 0;
  duration now_{};
};

class station;

/// Hosts on one switch. Host 0 is the sender.
struct network {
  static endpoint address_of(std::size_t host) {
    return {{0x0a000000 + static_cast<std::uint32_t>(host)}, 1};
  }
  station& at(endpoint where) const { return *stations.at(where.host.bits - 0x0a000000); }

  world time;
  double shared_loss;
  std::vector<station*> stations;
};

/// A host's connection: an uplink that pushes back, and a switch port that drops what overflows. Links
/// share both with the datagrams, but lose nothing; they stall in a partition and break at a dead host.
class station : public detail::datagram_outlet, public detail::link_outlet {
 public:
  station(network& net, const host_plan& plan) : net_(net), plan_(plan) { net.stations.push_back(this); }

  detail::byte_span add_datagram(endpoint to, std::size_t size) override;
  bool has_room() override;
  detail::link_state state(const detail::peer& to) override;
  detail::byte_span add_frame(detail::member_id to, std::size_t size) override;
  void close(detail::member_id to) override;

  std::uint64_t wire_bytes = 0;
  std::uint64_t dropped_packets = 0;

 protected:
  virtual void on_packet(detail::byte_view sealed) = 0;
  /// Returns when to be called again.
  virtual detail::time_point on_poll() = 0;
  virtual bool in_group() const { return false; }

  void poll();
  void poll_by(duration when);
  void close_all_links();
  bool is_up() const;

  network& net_;
  const host_plan plan_;

 private:
  struct link {
    station* to;
    std::queue<packet_ptr> frames{};
    bool broken = false;
    bool stalled = false;
  };

  duration time_for(std::size_t bytes) const;
  bool reaches(const station& other) const;
  /// Each returns when the packet has passed.
  duration through_uplink(std::size_t bytes);
  duration through_port(std::size_t bytes);
  void forward(const station& from, const packet_ptr& sealed);
  void deliver_frames(const std::shared_ptr<link>& pipe, std::size_t count);
  void receive(const packet_ptr& sealed);

  std::map<detail::member_id, std::shared_ptr<link>> links_;
  duration uplink_free_{};
  duration port_free_{};
  duration next_poll_ = forever;
  int burst_left_ = 0;
  duration burst_ends_{};
};

}  // namespace grp::multicast::simulator
