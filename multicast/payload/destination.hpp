#pragma once

#include <functional>

#include "multicast/payload/block_codec.hpp"

namespace grp::multicast::detail {

/// Where unpacked bytes go. Every member throws `failure` if it cannot do its part. A destination that
/// is destroyed without `commit` leaves nothing behind.
class destination {
 public:
  virtual ~destination() = default;
  virtual void write(byte_view bytes) = 0;

  /// Called once the whole has matched its hash.
  virtual void commit() = 0;
};

using bytes_handler = std::function<void(std::vector<std::byte>)>;

/// Collects `size` bytes, and hands them over on commit.
std::unique_ptr<destination> to_memory(std::uint64_t size, bytes_handler deliver);

/// Hands over each message of a channel as soon as it is whole.
std::unique_ptr<destination> to_messages(bytes_handler deliver);

/// Makes the file appear in the open folder on commit. `name` comes from the network, and is refused
/// unless it is a plain file name.
std::unique_ptr<destination> to_file(int folder, const std::string& name, std::uint64_t size, bool overwrite);

}  // namespace grp::multicast::detail
