#pragma once

#include <array>
#include <mutex>

#include "express/ir/node.hpp"

namespace grp::express {

/// A copy of a value, with all that it refers to, in memory that lasts.
value copy_to(arena& memory, machine& m, value transient);

/// Whether two values are alike in every way that a rule could observe. Model data and entity
/// values must be the very same.
bool identical(value a, value b);

/// What routines gave for each instance of one model, shared by all threads. A thread never waits
/// for another's result: it computes the same again.
class memo_tables {
 public:
  using word = std::atomic<std::uint32_t>;
  /// A result that does not fit a word, which holds its number instead.
  struct entry {
    value result;
    const fault* raised;
  };
  /// What a word holds beside its mark.
  static constexpr std::uint32_t word_range = 1U << 30;

  memo_tables(std::size_t routines, std::uint32_t instances)
      : tables_(routines, pages::use::sparse), instances_(instances) {}

  /// Tables go by rank, so only the pages of the entities that a routine is called for are touched.
  word& at(const routine& callee, const row& instance) {
    word* table = tables_[callee.id].load(std::memory_order_acquire);
    return (table != nullptr ? table : add(callee))[instance.rank];
  }

  const entry& operator[](std::uint32_t number) const {
    return blocks_[number / block_size][number % block_size];
  }
  /// Room for `block_size` entries, of which the first has the number `first`.
  entry* add_block(std::uint32_t& first);
  static constexpr std::uint32_t block_size = 1U << 14;

 private:
  word* add(const routine& callee);

  zeroed_array<std::atomic<word*>> tables_;
  std::uint32_t instances_;
  std::mutex mutex_;
  std::vector<zeroed_array<word>> owned_;
  zeroed_array<entry*> blocks_{word_range / block_size, pages::use::sparse};
  std::vector<zeroed_array<entry>> owned_blocks_;
};

/// One thread's access to the tables. It owns the results that it put there.
class memo_writer {
 public:
  explicit memo_writer(memo_tables* tables) : tables_(tables) {}

  value call(machine& m, routine& callee, const row& instance);

  /// A lasting copy, or a recent one that is identical.
  value intern(machine& m, value transient);

 private:
  value compute(machine& m, routine& callee, const row& instance, memo_tables::word& slot);
  std::uint32_t encode(value lasting, const fault* raised);

  memo_tables* tables_;
  arena memory_;
  std::size_t bytes_ = 0;
  std::vector<value> recent_;
  std::vector<const memo_tables::word*> under_way_;
  std::array<std::uint32_t, 509> recent_entries_{};
  memo_tables::entry* block_ = nullptr;
  std::uint32_t next_entry_ = 0;
};

}  // namespace grp::express
