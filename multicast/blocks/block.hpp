#pragma once

#include <cstring>
#include <memory>

#include "multicast/wire/types.hpp"

namespace grp::multicast::detail {

/// The payload bytes that go into one block.
inline constexpr std::size_t block_capacity = 256 * 1024;

/// A block that does not compress grows by its header and the payload's hash.
inline constexpr std::size_t max_block_size = block_capacity + 32;

/// Data and parity shards of one block, the size of the Reed-Solomon code's field.
inline constexpr std::size_t max_shards = 256;

/// The smallest limit on shards under which the largest block still leaves numbers for parity.
inline constexpr std::size_t min_shard_size = 1100;

/// How many blocks a lane may run ahead of its floor. This bounds every member's memory.
inline constexpr block_index block_span = 64;

/// How a block is cut into shards of equal size. The last is padded with zeros.
struct geometry {
  /// The fewest shards of at most `limit` bytes. Cutting again with the resulting `size` as the limit
  /// gives the same geometry, so one shard tells a receiver all of it.
  static geometry of(std::size_t block_size, std::size_t limit) {
    const auto count = (block_size + limit - 1) / limit;
    return {count, (block_size + count - 1) / count};
  }

  std::size_t count = 0;
  std::size_t size = 0;

  friend bool operator==(const geometry&, const geometry&) = default;
};

/// A packed piece of a payload: the unit of caching, repair and progress. It is never empty.
class block {
 public:
  /// The contents start out undefined.
  explicit block(std::size_t size) : bytes_(new std::byte[size + max_shards]) { shrink(size); }

  /// Sets the size, which must not grow, and the padding after it.
  void shrink(std::size_t size) {
    size_ = size;
    std::memset(&bytes_[size], 0, max_shards);
  }

  std::size_t size() const { return size_; }
  byte_span bytes() { return {bytes_.get(), size_}; }
  byte_view bytes() const { return {bytes_.get(), size_}; }
  byte_span shard(geometry cut, std::size_t index) { return {&bytes_[index * cut.size], cut.size}; }
  byte_view shard(geometry cut, std::size_t index) const { return {&bytes_[index * cut.size], cut.size}; }

 private:
  std::unique_ptr<std::byte[]> bytes_;
  std::size_t size_ = 0;
};

using block_ptr = std::shared_ptr<const block>;

}  // namespace grp::multicast::detail
