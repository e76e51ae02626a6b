#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "grp/groups/node.hpp"

namespace grp::detail {

/// A stream of bytes to an authenticated node. Thread-safe; it may outlive its hub, closed.
class link {
 public:
  virtual ~link() = default;

  /// Calls `notify`, on any thread, whenever `read` has something new to tell.
  virtual void start(std::function<void()> notify) = 0;

  /// Appends what has arrived. Returns false once the link is closed and nothing more will come.
  /// The link stops receiving while a few MiB are unread.
  virtual bool read(std::vector<char>& data) = 0;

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

  std::shared_ptr<link> connect(const std::string& peer, multicast::endpoint remote);

 private:
  class impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace grp::detail
