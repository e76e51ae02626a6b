#pragma once

#include <absl/hash/hash.h>

#include <algorithm>
#include <atomic>

#include "express/model/cell.hpp"

namespace grp::express {

/// Finds a row's index by its name: directly where names are dense, and by hashing where they are not.
class name_table {
 public:
  static constexpr std::uint32_t absent = UINT32_MAX;

  name_table(std::span<row* const> rows, std::uint64_t largest)
      : rows_(rows),
        direct_(largest / 8 < rows.size() + 1024),
        entries_(direct_ ? largest + 1 : std::bit_ceil(rows.size() * 2 + 1)) {}

  /// Thread-safe, for a row that is in `rows`. Of rows with one name, any may stay.
  void insert(const row& added) {
    if (direct_)
      return std::atomic_ref(entries_[added.name]).store(added.index + 1, std::memory_order_relaxed);
    for (std::size_t i = home(added.name);; i = next(i)) {
      const std::atomic_ref entry(entries_[i]);
      std::uint32_t seen = 0;
      if (entry.compare_exchange_strong(seen, added.index + 1)) return;
      if (rows_[seen - 1]->name == added.name) return entry.store(added.index + 1);
    }
  }

  std::uint32_t find(std::uint64_t name) const {
    if (direct_) return name < entries_.size() ? entries_[name] - 1 : absent;
    std::size_t i = home(name);
    while (entries_[i] != 0 && rows_[entries_[i] - 1]->name != name) i = next(i);
    return entries_[i] - 1;
  }

  /// How many different names part `part` of `parts` of the table holds.
  std::size_t count(std::size_t part, std::size_t parts) const {
    const std::uint32_t* first = entries_.data() + entries_.size() * part / parts;
    const std::uint32_t* last = entries_.data() + entries_.size() * (part + 1) / parts;
    return last - first - std::count(first, last, 0U);
  }

 private:
  std::size_t home(std::uint64_t name) const {
    return absl::Hash<std::uint64_t>()(name) & (entries_.size() - 1);
  }
  std::size_t next(std::size_t i) const { return (i + 1) & (entries_.size() - 1); }

  std::span<row* const> rows_;
  bool direct_;
  zeroed_array<std::uint32_t> entries_;  ///< One more than an index.
};

}  // namespace grp::express
