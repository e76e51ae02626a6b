#pragma once

#include <condition_variable>
#include <mutex>

#include "grp/multicast/sender.hpp"
#include "multicast/io/event_loop.hpp"
#include "multicast/payload/source.hpp"

namespace grp::multicast::detail {

/// What a caller asks of a sender.
struct send_request {
  key secret;
  std::vector<endpoint> receivers;
  send_options options;
  std::shared_ptr<source> payload;
  /// Absent for a channel.
  std::optional<std::uint64_t> size;
};

/// One transfer at the sender: the shell that gives a `sender_session` its sockets and its clock, and the
/// state behind the caller's handle. Thread-safe, except where noted.
class outgoing : public std::enable_shared_from_this<outgoing> {
 public:
  /// Opens the sockets, and sends nothing yet.
  outgoing(event_loop& loop, const sender_options& host, std::size_t datagram_size, send_request request);
  ~outgoing();

  /// Call on the loop's thread, where `on_finished` is called too.
  void start(std::function<void()> on_finished);

  /// Gives up one receiver, or all.
  void cancel(std::optional<endpoint> receiver);

  std::optional<transfer_report> wait_until(time_point deadline);

  source& payload() { return *payload_; }

 private:
  class engine;

  /// Runs `action` on the loop's thread and polls, unless the transfer has finished.
  void post(std::function<void(engine&)> action);
  void poll();

  std::shared_ptr<source> payload_;
  /// Null once the transfer has finished. Only the loop's thread uses these two.
  std::unique_ptr<engine> engine_;
  std::function<void()> on_finished_;

  std::mutex mutex_;
  std::condition_variable finished_;
  /// Null once the transfer has finished, as the loop may then go away.
  event_loop* loop_;
  std::optional<transfer_report> report_;
};

}  // namespace grp::multicast::detail
