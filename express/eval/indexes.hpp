#pragma once

#include <array>
#include <unordered_map>

#include "express/ir/node.hpp"

namespace grp::express {

/// One thread's indexes and look-up caches. They hold positions, never values, so an index may
/// outlive its aggregate. None of them changes a result or its cost in steps.
class indexes {
 public:
  /// Shorter aggregates are scanned.
  static constexpr std::uint32_t smallest = 24;

  /// Frees the indexes. Call it between evaluations.
  void clear();

  /// `wanted IN aggregate`, through a hash table once the aggregate has been searched a few times.
  /// Returns nothing while it should be scanned.
  std::optional<logical> find(machine& m, value aggregate, value wanted);

  /// Positions in an aggregate, from 0 and ascending.
  struct selection {
    std::span<const std::uint32_t> positions;
    const cell* cells = nullptr;  ///< The elements there, if they lie together until `clear` frees them.
    std::shared_ptr<const void> owner;
  };
  /// Where the elements of `source` are that a `probe` node lets through. Returns nothing if all
  /// should be tried. `last` is the position at which its loop ends.
  std::optional<selection> select(const node& tree, machine& m, value* frame, value source,
                                  std::uint32_t last);

  /// Evaluates a `probe` node.
  value probe(const node& tree, machine& m, value* frame);

  struct role {
    const entity* user = nullptr;
    const attribute* through = nullptr;
  };
  absl::flat_hash_map<std::string, role> roles;
  /// TYPEOF, by shape or by tag and kind.
  absl::flat_hash_map<std::uint64_t, value> type_names;
  absl::flat_hash_map<std::pair<const shape*, const shape*>, const shape*> combined_shapes;

 private:
  struct member_table {
    std::uint64_t identity = 0;
    std::uint64_t worth = 0;  ///< The table of least worth is the next to be reused.
    std::uint32_t searches = 0;
    std::uint32_t indexed = 0;
    std::uint32_t first_unset = UINT32_MAX;
    std::vector<std::uint32_t> positions;  ///< Open addressing; each is one more than a position.
  };

  /// The positions of an aggregate's elements, grouped by the hash of a key.
  struct key_table {
    key_table(const node& tree, const node& match, machine& m, value* frame, value source);
    std::size_t bucket_of(std::uint32_t hash) const { return hash * buckets >> 32; }

    std::uint64_t identity;
    std::uint32_t size;
    std::size_t buckets = 0;
    std::vector<std::uint32_t> starts;
    std::vector<std::uint32_t> positions;
    std::vector<cell> cells;                 ///< At each of `positions`, for an extent.
    std::vector<std::uint32_t> without_key;  ///< Their key raised a fault, so they always match.
  };

  member_table& table_for(value aggregate);
  std::optional<selection> satisfying(const node& tree, const node& match, machine& m, value* frame,
                                      value source);
  selection matching(const node& tree, const node& match, machine& m, value* frame, value source,
                     value wanted);

  std::array<member_table, 8> members_;
  std::unordered_map<std::uint64_t, member_table> lasting_members_;
  std::uint64_t clock_ = 0;
  absl::flat_hash_map<const node*, std::shared_ptr<const key_table>> keys_;
};

}  // namespace grp::express
