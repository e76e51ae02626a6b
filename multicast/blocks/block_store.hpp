#pragma once

#include <array>

#include "multicast/blocks/parity.hpp"
#include "multicast/wire/packets.hpp"

namespace grp::multicast::detail {

/// The blocks of a lane from its floor upward, whole or in part. The floor is the first block that some
/// member of the lane may still need, so this is also the cache from which children are served.
class block_store {
 public:
  block_index floor() const { return floor_; }

  /// The first block at or above the floor that is not whole.
  block_index needed() const { return needed_; }

  /// Drops the blocks below `floor`. Does nothing if that is no advance.
  void advance(block_index floor);

  /// Moves to another lane: keeps only the whole blocks within the span of `floor`, which may be lower.
  void rebase(block_index floor);

  /// Adds the block `needed()`, which must be within the span.
  void append(block_ptr whole);

  /// Takes in a shard, and returns whether it was of use.
  bool accept(const data_packet& data);

  /// Null unless the block is here in full.
  block_ptr whole(block_index index) const;

  /// How the block is cut into shards of at most `limit` bytes; nothing if no part of it is here.
  std::optional<geometry> cut(block_index index, std::size_t limit) const;

  /// A data shard as a packet, if it is here. This does not wait for the rest of its block.
  std::optional<data_packet> shard(block_index index, std::size_t shard, std::size_t limit) const;

  /// What is missing from the first few incomplete blocks before `end`; it fits in one packet.
  std::vector<repair_request> requests(block_index end) const;

 private:
  struct slot {
    /// The shards so far; null once the block is whole.
    std::shared_ptr<block> partial;
    block_ptr whole;
    geometry cut;
    shard_set present;
    std::vector<parity_shard> parity;

    const block* contents() const { return whole ? whole.get() : partial.get(); }
  };

  bool in_span(block_index index) const { return index >= floor_ && index - floor_ < block_span; }
  const slot& at(block_index index) const { return slots_[index % block_span]; }
  slot& at(block_index index) { return slots_[index % block_span]; }
  void skip_whole_blocks();

  std::array<slot, block_span> slots_;
  block_index floor_ = 0;
  block_index needed_ = 0;
};

}  // namespace grp::multicast::detail
