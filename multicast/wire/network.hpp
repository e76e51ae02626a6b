#pragma once

#include "multicast/wire/packets.hpp"

namespace grp::multicast::detail {

/// The largest packet on a link.
inline constexpr std::size_t max_frame_size = 16 * 1024;

enum class link_state { ready, busy, broken };

/// Where a session puts its datagrams: a socket, or a simulator.
class datagram_outlet {
 public:
  virtual ~datagram_outlet() = default;

  /// Queues a datagram, which the caller fills before any other call.
  virtual byte_span add_datagram(endpoint to, std::size_t size) = 0;

  /// Whether bulk data should be added now. If not, the session is polled again when it should.
  virtual bool has_room() = 0;
};

/// A session's reliable, ordered, one-way links to the members that it relays to.
class link_outlet {
 public:
  virtual ~link_outlet() = default;

  /// Opens the link if need be. The session is polled again when a busy link changes its state.
  virtual link_state state(const peer& to) = 0;

  /// Queues a frame on a link that is ready. The caller fills it before any other call.
  virtual byte_span add_frame(member_id to, std::size_t size) = 0;

  /// Discards the link and what is queued on it. Does nothing if there is none.
  virtual void close(member_id to) = 0;
};

}  // namespace grp::multicast::detail
