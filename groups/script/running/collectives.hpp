#pragma once

// What one worker sends and awaits in each communicator step. The functions, and each `finish`, throw
// `std::runtime_error` for values that do not fit the step.

#include <limits>

#include "groups/script/running/value.hpp"

namespace grp::script {

using rank_type = std::uint32_t;
inline constexpr rank_type all_others = std::numeric_limits<rank_type>::max();

/// A worker's position in its task.
struct seat {
  rank_type rank = 0;
  rank_type workers = 1;
};

struct shipment {
  rank_type to = 0;
  /// Orders the values that one worker awaits in a step.
  std::uint32_t slot = 0;
  value content = {};
};

struct collective {
  struct ending {
    std::vector<value> results = {};
    std::vector<shipment> sends = {};
  };

  std::vector<shipment> sends = {};
  std::size_t awaited = 0;
  /// Takes the awaited values, in the order of their slots. If unset, they are the results.
  std::function<ending(std::vector<value>)> finish = {};
};

using reduction = double (*)(double, double);

/// `sum`, `product`, `min` or `max`; null for any other name.
reduction find_reduction(std::string_view name);

// In these two, only the root's `whole` counts.
collective broadcast(seat self, rank_type root, const value& whole);
collective scatter(seat self, rank_type root, const value& whole);

/// Only the root gets a result.
collective gather(seat self, rank_type root, const value& part);

/// Combines cell by cell in the order of the ranks, so that every worker gets the same bits.
collective reduce(seat self, reduction combine, const value& part);

/// The results come from the previous and the next rank; past an end they have no rows. With `rows`, each
/// neighbour gets that many from the nearer end, unless `part` has none.
collective exchange(seat self, const value& part, std::optional<std::size_t> rows, bool periodic);

collective barrier(seat self);

}  // namespace grp::script
