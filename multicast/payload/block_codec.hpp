#pragma once

// The contents of a block:
//
//     flags (1)  unpacked size (4)  LZ4 or plain bytes  [hash of the whole payload (16), in the last block]

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "grp/multicast/status.hpp"
#include "multicast/blocks/block.hpp"

struct XXH3_state_s;

namespace grp::multicast::detail {

/// Ends a transfer from within a source or a destination.
class failure : public std::runtime_error {
 public:
  failure(status_code code, const std::string& detail) : std::runtime_error(detail), code_(code) {}

  status to_status() const { return {code_, what()}; }

 private:
  status_code code_;
};

/// XXH3-128 of a payload. It catches faults from end to end, such as a file that changes between two
/// reads; forgery is the cipher's concern.
class payload_hash {
 public:
  using value = std::array<std::byte, 16>;

  payload_hash();
  void add(byte_view bytes);
  value result() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

/// Packs at most `block_capacity` bytes. A hash makes it the last block.
block_ptr pack_block(byte_view plain, const std::optional<payload_hash::value>& hash);

/// Unpacks the blocks of one payload, in order.
class block_unpacker {
 public:
  /// The result is valid while `next` is, and until the next call.
  /// @throws failure if the block is malformed, or is the last and the hash does not match.
  byte_view unpack(const block& next);

  bool at_end() const { return at_end_; }

 private:
  payload_hash hash_;
  std::vector<std::byte> plain_;
  bool at_end_ = false;
};

/// In a channel, the blocks hold a stream of messages, each after its length in this form.
using length_prefix = std::array<std::byte, 4>;
length_prefix to_prefix(std::size_t length);
std::size_t from_prefix(byte_view prefix);

}  // namespace grp::multicast::detail
