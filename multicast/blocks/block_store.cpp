#include "multicast/blocks/block_store.hpp"

#include <algorithm>

namespace grp::multicast::detail {
namespace {

constexpr std::size_t max_requested_blocks = 24;
constexpr std::size_t max_requested_shards = 400;

}  // namespace

void block_store::advance(block_index floor) {
  if (floor <= floor_) return;
  for (auto index = floor_; index < floor && in_span(index); ++index) at(index) = {};
  floor_ = floor;
  needed_ = std::max(needed_, floor);
  skip_whole_blocks();
}

void block_store::rebase(block_index floor) {
  for (auto index = floor_; in_span(index); ++index)
    if (!at(index).whole || index < floor || index - floor >= block_span) at(index) = {};
  floor_ = needed_ = floor;
  skip_whole_blocks();
}

void block_store::append(block_ptr whole) { at(needed_++).whole = std::move(whole); }

bool block_store::accept(const data_packet& data) {
  if (!in_span(data.block) || data.bytes.empty() || data.block_size == 0 || data.block_size > max_block_size)
    return false;
  auto& into = at(data.block);
  const auto shape = geometry::of(data.block_size, data.bytes.size());
  if (into.whole || shape.size != data.bytes.size() || shape.count > max_shards) return false;
  if (!into.partial) {
    into.partial = std::make_shared<block>(data.block_size);
    into.cut = shape;
  }
  if (into.cut != shape || into.partial->size() != data.block_size || into.present[data.shard]) return false;

  into.present[data.shard] = true;
  if (data.shard < shape.count)
    std::memcpy(into.partial->shard(shape, data.shard).data(), data.bytes.data(), shape.size);
  else
    into.parity.push_back({data.shard, {data.bytes.begin(), data.bytes.end()}});

  if (into.present.count() == shape.count) {
    if (!into.parity.empty()) restore(*into.partial, shape, into.present, into.parity);
    into.parity.clear();
    into.whole = std::move(into.partial);
    skip_whole_blocks();
  }
  return true;
}

block_ptr block_store::whole(block_index index) const { return in_span(index) ? at(index).whole : nullptr; }

std::optional<geometry> block_store::cut(block_index index, std::size_t limit) const {
  if (!in_span(index) || !at(index).contents()) return {};
  return geometry::of(at(index).contents()->size(), limit);
}

std::optional<data_packet> block_store::shard(block_index index, std::size_t shard, std::size_t limit) const {
  const auto shape = cut(index, limit);
  if (!shape || shard >= shape->count) return {};
  const auto& from = at(index);
  if (!from.whole && (from.cut != *shape || !from.present[shard])) return {};
  return data_packet{.block = index,
                     .block_size = static_cast<std::uint32_t>(from.contents()->size()),
                     .shard = static_cast<std::uint8_t>(shard),
                     .above_floor = static_cast<std::uint8_t>(index - floor_),
                     .bytes = from.contents()->shard(*shape, shard)};
}

std::vector<repair_request> block_store::requests(block_index end) const {
  std::vector<repair_request> result;
  std::size_t listed = 0;
  for (auto index = needed_; index < end && in_span(index); ++index) {
    if (result.size() == max_requested_blocks || listed >= max_requested_shards) break;
    const auto& from = at(index);
    if (from.whole) continue;
    repair_request request{index, {}};
    const auto lacking = from.cut.count - from.present.count();
    for (std::size_t shard = 0; request.shards.size() < lacking; ++shard)
      if (!from.present[shard]) request.shards.push_back(static_cast<std::uint8_t>(shard));
    listed += lacking;
    result.push_back(std::move(request));
  }
  return result;
}

void block_store::skip_whole_blocks() {
  while (in_span(needed_) && at(needed_).whole) ++needed_;
}

}  // namespace grp::multicast::detail
