#pragma once

#include "multicast/io/links.hpp"

namespace grp::multicast::detail {

/// Accepts the TCP links of all of a receiver's sessions. A connection is closed at its first frame that
/// is not authentic, and after a few seconds without one that is.
class tcp_listener {
 public:
  /// @throws error if the address cannot be bound.
  tcp_listener(event_loop& loop, endpoint local);
  ~tcp_listener();

  std::uint16_t port() const;

  /// `on_ready` follows each batch of frames.
  void listen(frame_handler on_frame, std::function<void()> on_ready);

 private:
  struct state;
  std::shared_ptr<state> state_;
};

}  // namespace grp::multicast::detail
