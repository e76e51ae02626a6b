#pragma once

// The two ends between which the protocol moves blocks. It does not look inside them.

#include <optional>
#include <vector>

#include "multicast/blocks/block.hpp"

namespace grp::multicast::detail {

class block_source {
 public:
  virtual ~block_source() = default;

  /// Null if the block is not ready or does not exist; the session is polled again when it is ready.
  /// A block may be asked for again, but never before all earlier ones have been.
  virtual block_ptr fetch(block_index index) = 0;

  /// The oldest block that can still be fetched.
  virtual block_index first_available() const { return 0; }

  /// Tells that nobody is known to need the blocks before `index`.
  virtual void release_before(block_index /*index*/) {}

  /// Removes the oldest best-effort message.
  virtual std::optional<std::vector<std::byte>> take_loose() { return {}; }
};

/// It answers through `receiver_session::on_consumed` and `on_result`.
class block_sink {
 public:
  virtual ~block_sink() = default;

  /// Called first, once the sender has proved to be live.
  virtual void open() = 0;

  /// Called for each block, in order.
  virtual void push(block_ptr next) = 0;

  virtual void push_loose(std::vector<std::byte> message) = 0;
};

}  // namespace grp::multicast::detail
