#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "grp/multicast/endpoint.hpp"
#include "grp/multicast/key.hpp"
#include "grp/multicast/status.hpp"
#include "grp/multicast/transport.hpp"

namespace grp::multicast {

namespace detail {
class receiver_host;
}  // namespace detail

/// Names a key within one receiver.
enum class key_id : std::uint64_t {};

/// Describes an incoming transfer or channel.
struct transfer_info {
  /// Distinct for each transfer that this receiver accepts.
  std::uint64_t id = 0;
  /// The key that the sender proved to hold.
  key_id key{};
  endpoint sender;
  /// The sender's `send_options::name`.
  std::string name;
  /// The size of the payload; nothing for a channel.
  std::optional<std::uint64_t> size;
};

struct message {
  std::vector<std::byte> bytes;
  delivery mode = delivery::reliable;
};

struct receiver_options {
  /// The local address to listen on. With a loopback address no other host can reach the receiver.
  address interface = address::loopback();
  /// 0 takes a free port, which `local_endpoint` reports.
  std::uint16_t port = 0;
  /// When set, payloads become files in this folder; otherwise they go to `on_payload`.
  std::optional<std::filesystem::path> output_directory;
  /// Whether a file may replace one of the same name.
  bool overwrite = false;
  /// A larger payload for `on_payload` is refused.
  std::uint64_t max_payload_size = std::uint64_t{8} << 30;
  /// Transfers and channels beyond this many at once are refused.
  std::size_t max_transfers = 256;
  /// The receive buffer to ask for on each UDP socket. The kernel grants at most `net.core.rmem_max`.
  std::size_t socket_buffer_size = std::size_t{4} << 20;

  // The handlers are optional, but what has no handler or folder to go to is refused. They run one at
  // a time on the receiver's unpacking thread, so a slow one delays all its transfers. They may call
  // `add_key` and `remove_key`. An exception from `on_payload` or `on_message` fails that transfer; the
  // others must not throw.

  /// Takes a whole, verified payload. The sender hears `delivered` after this returns.
  std::function<void(const transfer_info&, std::vector<std::byte>)> on_payload;
  /// Takes one message of a channel.
  std::function<void(const transfer_info&, message)> on_message;
  /// Tells how many bytes of a payload have been stored.
  std::function<void(const transfer_info&, std::uint64_t)> on_progress;
  /// Called once for each transfer or channel, last, when this receiver has also stopped relaying and
  /// repairing it for others.
  std::function<void(const transfer_info&, const status&)> on_finished;
};

/// Accepts transfers from any sender that holds one of its keys, on two threads of its own. It uses no
/// CPU while none is running. Every member is thread-safe.
class receiver {
 public:
  /// @throws error if the address cannot be bound or the output folder cannot be written.
  explicit receiver(receiver_options options);

  /// Abandons what is still running, and returns after the last handler.
  ~receiver();

  receiver(const receiver&) = delete;
  receiver& operator=(const receiver&) = delete;

  /// What senders list to reach this receiver.
  endpoint local_endpoint() const;

  /// Accepts transfers under `secret` from now on. Senders repeat their offer until their timeout, so a
  /// key may also arrive shortly after its transfer began.
  key_id add_key(const key& secret);

  /// Forgets the key and cancels the transfers that use it. Does nothing for an unknown id.
  void remove_key(key_id id);

 private:
  std::unique_ptr<detail::receiver_host> host_;
};

}  // namespace grp::multicast
