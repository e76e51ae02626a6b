#pragma once

#include <grp/express/finding.hpp>

#include <memory>

#include "express/model/cell.hpp"
#include "express/schema/dictionary.hpp"

namespace grp::express {

/// A place in a file, from which lines can be counted on.
struct landmark {
  std::size_t offset;
  std::uint64_t line;
};

/// The records of a stretch of a file, in order, with references still as names.
struct record_run {
  std::vector<row*> rows;
  std::vector<std::uint64_t> mentions;  ///< The names in damaged records.
  std::uint64_t largest_name = 0;
  std::uint64_t lines_before = 0;  ///< To be added to each row's line.
  std::size_t offset = 0;          ///< Of its start in the file.
};

/// A linked population: instances, their extents, and who uses whom. Immutable once built.
class model {
 public:
  /// Links the runs in parallel. `memory` holds their rows. Duplicate names are added to `found`.
  /// Throws input_error past a limit of size.
  model(const dictionary& schema, std::vector<record_run> runs, std::vector<arena> memory, findings& found,
        finding_limit limit);

  const dictionary& schema() const { return schema_; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(rows_.size()); }
  const row& operator[](std::uint32_t index) const { return *rows_[index]; }

  /// In the order of the file.
  const std::vector<landmark>& landmarks() const { return landmarks_; }

  /// The instances of one shape.
  struct population {
    const shape* type;
    std::span<const cell> instances;
    std::vector<std::uint64_t> roles;  ///< A bit for each attribute that refers to one of them.

    bool is_used_through(const attribute& role) const {
      return (roles[role.key / 64] >> role.key % 64 & 1) != 0;
    }
  };
  const std::vector<population>& populations() const { return populations_; }
  /// Its position in `populations()`. The shape must have instances.
  std::uint32_t place_of(const shape& type) const { return places_[type.id]; }
  const population& population_of(const shape& type) const { return populations_[place_of(type)]; }
  /// A reference to the instance of that rank, in lasting memory.
  const cell& at_rank(std::uint32_t rank) const { return by_rank_[rank]; }

  /// The instances of an entity and its subtypes, by rank.
  std::span<const cell> extent(const entity& of) const;
  std::size_t extent_size(const entity& of) const;

  /// Who refers to `target`, once for each reference, ordered by attribute and then as in the file.
  std::span<const cell> users(const row& target) const {
    return {users_.data() + first_use_[target.index], users_.data() + first_use_[target.index + 1]};
  }

  /// The attribute of each of `users(target)`.
  std::span<const std::uint16_t> roles(const row& target) const {
    return {roles_.data() + first_use_[target.index], roles_.data() + first_use_[target.index + 1]};
  }

  std::span<const cell> users(const row& target, const attribute& through) const {
    const std::span<const std::uint16_t> all = roles(target);
    if (all.size() == 1) return users(target).first(all[0] == through.key);
    const auto [first, last] = std::equal_range(all.begin(), all.end(), through.key);
    return users(target).subspan(first - all.begin(), last - first);
  }

  /// Whether any value is missing or untrustworthy because of a fault that is reported elsewhere.
  bool has_damage() const { return has_damage_; }
  void note_damage() { has_damage_ = true; }

 private:
  class linker;

  const dictionary& schema_;
  std::vector<arena> memory_;
  std::vector<landmark> landmarks_;
  zeroed_array<row*> rows_;
  zeroed_array<cell> by_rank_;
  std::vector<population> populations_;
  std::vector<std::uint32_t> places_;  ///< In populations_, by shape id.
  zeroed_array<std::uint32_t> first_use_;
  zeroed_array<cell> users_;
  zeroed_array<std::uint16_t> roles_;
  std::atomic<bool> has_damage_ = false;

  struct cached_extent {
    std::once_flag built;
    std::span<const cell> instances;
    zeroed_array<cell> storage;
  };
  /// Has an entry for each entity with instances.
  absl::flat_hash_map<const entity*, std::unique_ptr<cached_extent>> extents_;
};

}  // namespace grp::express
