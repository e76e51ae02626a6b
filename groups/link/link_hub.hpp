#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "groups/link/principal.hpp"
#include "grp/groups/node.hpp"

namespace grp::detail {

/// Why a link closes when the other end hangs: before the handshake, and after it.
inline constexpr const char* no_answer = "it does not answer";
inline constexpr const char* silence = "the peer is silent";

/// A stream of bytes to an authenticated node. Thread-safe; it may outlive its hub, closed.
class link {
 public:
  virtual ~link() = default;

  /// Calls `notify`, on any thread, whenever `read` has something new to tell.
  virtual void start(std::function<void()> notify) = 0;

  /// Appends what has arrived. Returns false once the link is closed and nothing more will come.
  /// The link stops receiving while a few MiB are unread.
  virtual bool read(std::vector<char>& data) = 0;

  /// Waits for exactly `size` bytes, a MiB at most, before `start`. Nothing if they do not come in time.
  virtual std::optional<std::vector<char>> take(std::size_t size, std::chrono::milliseconds patience) = 0;

  /// Calls `notify` once, on any thread, when the link is closed.
  virtual void on_close(std::function<void()> notify) = 0;

  virtual const principal& peer() const = 0;
  virtual multicast::address local_address() const = 0;

  virtual void write(std::vector<char> data) = 0;
  virtual void close() = 0;

  /// Empty while the link is open.
  virtual std::string close_reason() const = 0;
};

/// Makes and serves links with mutual TLS, on one thread that does nothing else, so that a busy node
/// keeps up its heartbeats. Its functions block, and throw `std::runtime_error` with the reason.
class link_hub {
 public:
  link_hub(const credentials& identity, const link_options& options);

  /// Closes every link.
  ~link_hub();

  /// `on_link` runs on the hub's thread. Returns the port.
  std::uint16_t listen(multicast::endpoint local, std::function<void(std::shared_ptr<link>)> on_link);

  /// The other end must prove to be the node `peer`.
  std::shared_ptr<link> connect(const std::string& peer, multicast::endpoint remote,
                                const std::stop_token& stop = {});

 private:
  class impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace grp::detail
