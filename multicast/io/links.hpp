#pragma once

#include "multicast/io/event_loop.hpp"
#include "multicast/wire/network.hpp"

namespace grp::multicast::detail {

/// Takes a frame, and returns whether it was authentic.
using frame_handler = std::function<bool(byte_view)>;

/// The links of one session on one kind of transport.
class link_set : public link_outlet {
 public:
  /// Call first, on the loop's thread. `on_ready` follows each batch of frames and each change of a busy
  /// link, and only it may destroy the set. TCP frames come to the host's `tcp_listener` instead.
  virtual void listen(frame_handler on_frame, std::function<void()> on_ready) = 0;

  /// Sends what was added, now or as soon as there is room.
  virtual void flush() = 0;

  /// What others need besides the endpoint to reach this member.
  virtual std::string fabric_address() const { return {}; }
};

std::unique_ptr<link_set> make_tcp_links(event_loop& loop, address interface);

/// Loads libfabric and opens an endpoint, which can take half a second. Call it off the loop's thread.
/// @throws error if the library or the provider is missing.
std::unique_ptr<link_set> make_fabric_links(event_loop& loop, address interface, const std::string& provider);

}  // namespace grp::multicast::detail
