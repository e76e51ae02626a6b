#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "grp/multicast/endpoint.hpp"
#include "grp/multicast/key.hpp"
#include "grp/multicast/status.hpp"
#include "grp/multicast/transport.hpp"

namespace grp::multicast {

namespace detail {
class outgoing;
class sender_host;
}  // namespace detail

/// Bytes that are sent without being copied. They must not change during the transfer.
struct shared_bytes {
  std::span<const std::byte> bytes;
  /// Keeps `bytes` alive. When null they are borrowed, and must stay valid until the transfer finishes.
  std::shared_ptr<const void> owner;
};

/// How a transfer ended for one receiver.
struct outcome {
  endpoint receiver;
  status result;
  /// What last carried data to it; `automatic` if nothing did.
  transport via = transport::automatic;
};

struct transfer_report {
  /// In the order in which the receivers were given.
  std::vector<outcome> outcomes;
  /// The size of the payload once compressed.
  std::uint64_t packed_bytes = 0;
  /// All that the sender put on the network, repairs included, without IP, UDP and TCP headers.
  std::uint64_t sent_bytes = 0;
  /// The packets that came back to the sender.
  std::uint64_t feedback_packets = 0;

  /// Whether every receiver has its copy.
  bool ok() const;
};

struct send_options {
  /// Handed to the receivers as it is: a file name, or any tag of up to `max_name_size` bytes.
  std::string name;
  transport via = transport::automatic;
  /// A receiver that is silent for this long is given up. Until then it may still join and catch up.
  /// Less than a second counts as a second.
  std::chrono::milliseconds timeout{10'000};
  /// Caps the sender's rate; 0 leaves it to congestion control alone.
  std::uint64_t max_bits_per_second = 0;
  /// The libfabric provider, such as `verbs`, `tcp` or `shm`; empty takes libfabric's first choice.
  std::string fabric_provider;

  // The handlers are optional. They run on the sender's network thread, and must neither block nor
  // throw. They may call anything here except `wait` and the sender's destructor.

  /// Called once for each receiver, as soon as its outcome is known.
  std::function<void(const outcome&)> on_outcome;
  /// Called when more has reached every receiver that has not failed. The count is the total so far:
  /// payload bytes for a transfer, and reliable messages handed to `on_message` for a channel.
  std::function<void(std::uint64_t)> on_progress;
  /// Called once, last. The payload is no longer read.
  std::function<void(const transfer_report&)> on_finished;
};

/// A thread-safe handle to a running transfer. Dropping it leaves the transfer running, and it may
/// outlive its sender.
class transfer {
 public:
  /// Ends the transfer; receivers without an outcome get `cancelled`. Does nothing once it has finished.
  void cancel() const;

  /// Gives up one receiver as `cancelled`, for a caller that knows it to be gone.
  void cancel(endpoint receiver) const;

  /// Blocks until every receiver has an outcome and `on_finished` has returned.
  transfer_report wait() const;

  /// Like `wait`, but returns nothing if the transfer is still running after `limit`.
  std::optional<transfer_report> wait_for(std::chrono::milliseconds limit) const;

 protected:
  friend class sender;
  explicit transfer(std::shared_ptr<detail::outgoing> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::outgoing> state_;
};

/// A stream of messages to a fixed set of receivers. It runs until it is closed or cancelled, or every
/// receiver has failed.
class channel : public transfer {
 public:
  /// Copies the message and queues it. Returns false, and queues nothing, when the channel has ended or
  /// holds 64 MiB that some receiver still lacks; `on_progress` tells when to try again.
  /// @throws error if the message exceeds `max_message_size` or `max_best_effort_size`.
  [[nodiscard]] bool send(std::span<const std::byte> message, delivery mode = delivery::reliable) const;

  /// Ends the stream after the queued messages. A receiver that has them all counts as `delivered`.
  void close() const;

 private:
  friend class sender;
  using transfer::transfer;
};

struct sender_options {
  /// The local address to send from. With a loopback address no packet leaves this host, and only
  /// loopback receivers are accepted.
  address interface = address::loopback();
  /// The multicast group; by default each transfer draws one from 239.192.0.0/14.
  std::optional<address> group;
  /// The UDP port to which multicast data goes.
  std::uint16_t group_port = 7471;
  /// 1 keeps multicast on the local network; each router to be crossed needs one more.
  std::uint8_t time_to_live = 1;
};

/// Sends payloads and messages to sets of receivers, any number at once, on two threads of its own.
/// Every member is thread-safe and returns at once; each throws `error` for a receiver that is listed
/// twice or cannot be reached from the interface, or for an argument past its limit. Only the `fabric`
/// transport blocks, while it loads libfabric and opens an endpoint.
class sender {
 public:
  /// @throws error if no interface of this host has the address.
  explicit sender(const sender_options& options = {});

  /// Cancels what is still running, and returns after the last handler.
  ~sender();

  sender(const sender&) = delete;
  sender& operator=(const sender&) = delete;

  transfer send(shared_bytes payload, const key& secret, std::vector<endpoint> receivers,
                send_options options = {});

  /// Sends a regular file, by default under its own name.
  transfer send_file(const std::filesystem::path& file, const key& secret, std::vector<endpoint> receivers,
                     send_options options = {});

  channel open_channel(const key& secret, std::vector<endpoint> receivers, send_options options = {});

 private:
  std::unique_ptr<detail::sender_host> host_;
};

}  // namespace grp::multicast
