#pragma once

#include <functional>

#include "multicast/payload/block_codec.hpp"
#include "multicast/protocol/block_io.hpp"

namespace grp::multicast::detail {

/// A block source, with what the shell around a session needs from it.
class source : public block_source {
 public:
  /// `wake` is called, from any thread, when there is something new to fetch or a fault to report.
  virtual void start(std::function<void()> wake) = 0;

  /// After this returns, the payload is not read and `wake` is not called.
  virtual void stop() = 0;

  virtual std::optional<status> fault() const { return {}; }

  /// The bytes, or messages, that the first `blocks` complete. A larger count than there is means all.
  virtual std::uint64_t progress_at(block_index blocks) const = 0;

  virtual std::uint64_t packed_bytes() const = 0;
};

}  // namespace grp::multicast::detail
