#pragma once

#include <array>

#include "express/ir/node.hpp"

namespace grp::express {

/// One thread's indexes and look-up caches. They hold positions, never values, so an index may
/// outlive its aggregate. None of them changes a result or its cost in steps.
class indexes {
 public:
  /// Shorter aggregates are scanned.
  static constexpr std::uint32_t smallest = 24;

  /// `wanted IN aggregate`, through a hash table once the aggregate has been searched a few times.
  /// Returns nothing while it should be scanned.
  std::optional<logical> find(machine& m, value aggregate, value wanted);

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

  struct key_table {
    std::uint64_t identity = 0;
    std::uint32_t size = 0;
    std::vector<std::pair<std::uint64_t, std::uint32_t>> by_hash;
    std::vector<std::uint32_t> without_key;  ///< Their key raised a fault, so they always match.
  };

  member_table& table_for(value aggregate);
  static key_table index_keys(const node& tree, machine& m, value* frame, value source);

  std::array<member_table, 8> members_;
  std::uint64_t clock_ = 0;
  absl::flat_hash_map<const node*, key_table> keys_;
};

}  // namespace grp::express
