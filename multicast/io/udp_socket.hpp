#pragma once

#include "multicast/io/event_loop.hpp"
#include "multicast/wire/network.hpp"

namespace grp::multicast::detail {

/// A UDP socket that moves datagrams in batches: `sendmmsg` and GSO out, `recvmmsg` and GRO in.
/// The factories may be called from any thread, and throw `error`.
class udp_socket final : public datagram_outlet {
 public:
  static std::unique_ptr<udp_socket> for_unicast(event_loop& loop, endpoint local);

  static std::unique_ptr<udp_socket> for_sending_multicast(event_loop& loop, address interface,
                                                           std::uint8_t time_to_live);

  /// Receives only what is sent to `group` and arrives on `interface`.
  static std::unique_ptr<udp_socket> for_group(event_loop& loop, address interface, endpoint group);

  ~udp_socket() override;

  /// Starts to receive, unless `on_datagram` is empty. `on_ready` follows each batch of datagrams and each
  /// return of room, and only it may destroy the socket.
  void listen(std::function<void(endpoint from, byte_view)> on_datagram, std::function<void()> on_ready);

  byte_span add_datagram(endpoint to, std::size_t size) override;
  bool has_room() override;

  /// Sends what was added, now or as soon as there is room.
  void flush();

  void set_receive_buffer(std::size_t bytes);

  /// About how many bytes of datagrams can wait to be received.
  std::size_t receive_capacity() const;

 private:
  struct state;
  udp_socket(event_loop& loop, endpoint local);

  std::shared_ptr<state> state_;
};

}  // namespace grp::multicast::detail
