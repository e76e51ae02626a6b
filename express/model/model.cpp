#include "express/model/model.hpp"

namespace grp::express {

std::size_t model::extent_size(const entity& of) const {
  std::size_t total = 0;
  if (!extents_.contains(&of)) return total;
  for (const population& each : populations_)
    if (each.type->is(of)) total += each.instances.size();
  return total;
}

std::span<const cell> model::extent(const entity& of) const {
  const auto found = extents_.find(&of);
  if (found == extents_.end()) return {};
  cached_extent& cached = *found->second;
  std::call_once(cached.built, [&] {
    std::vector<std::span<const cell>> pieces;
    for (const population& each : populations_)
      if (each.type->is(of)) pieces.push_back(each.instances);
    cached.instances = {pieces.front().data(), pieces.back().data() + pieces.back().size()};
    const std::size_t total = extent_size(of);
    if (cached.instances.size() == total) return;
    cached.storage = zeroed_array<cell>(total);
    cell* next = cached.storage.data();
    for (const std::span<const cell> piece : pieces) next = std::copy(piece.begin(), piece.end(), next);
    cached.instances = {cached.storage.data(), total};
  });
  return cached.instances;
}

}  // namespace grp::express
