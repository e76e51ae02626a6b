#pragma once

// A systematic Reed-Solomon code on ISA-L. Any `cut.count` distinct shards restore a block, so one
// multicast parity shard repairs a different loss at each receiver.

#include <bitset>
#include <vector>

#include "multicast/blocks/block.hpp"

namespace grp::multicast::detail {

struct parity_shard {
  /// From the number of data shards up to `max_shards - 1`.
  std::size_t index = 0;
  std::vector<std::byte> bytes;
};

using shard_set = std::bitset<max_shards>;

/// The shards numbered from `first`.
std::vector<parity_shard> make_parity(const block& whole, geometry cut, std::size_t first, std::size_t count);

/// Fills in the data shards that are not `present`. There must be one parity shard for each.
void restore(block& partial, geometry cut, const shard_set& present, std::span<const parity_shard> parity);

}  // namespace grp::multicast::detail
