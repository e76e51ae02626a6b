#include "groups/script/running/collectives.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace grp::script {
namespace {

using ending = collective::ending;

std::runtime_error misfit(const std::vector<value>& parts, std::size_t one, std::size_t other) {
  return std::runtime_error{fmt::format("worker {} has {}, but worker {} has {}", one, parts[one].describe(),
                                        other, parts[other].describe())};
}

value stack(const std::vector<value>& parts) {
  if (parts.size() == 1) return parts.front();
  if (parts.front().is_text()) {
    std::string whole;
    for (const auto& x : parts) whole += x.as_text();
    return value{std::move(whole)};
  }
  std::size_t bytes = 0, model = 0;
  for (const auto& x : parts) bytes += x.size_in_bytes();
  // A part without rows fits any width.
  while (model + 1 < parts.size() && parts[model].as_matrix().rows == 0) ++model;
  matrix whole{0, parts[model].as_matrix().columns};
  whole.cells.reserve(bytes / sizeof(double));
  for (std::size_t i = model; i < parts.size(); ++i) {
    auto part = parts[i].as_matrix();
    if (part.rows > 0 && part.columns != whole.columns) throw misfit(parts, model, i);
    whole.rows += part.rows;
    whole.cells.insert(whole.cells.end(), part.cells.begin(), part.cells.end());
  }
  return value{std::move(whole)};
}

value fold(const std::vector<value>& parts, reduction combine) {
  auto first = parts.front().as_matrix();
  matrix total{first.rows, first.columns};
  std::copy(first.cells.begin(), first.cells.end(), total.cells.begin());
  for (std::size_t i = 1; i < parts.size(); ++i) {
    auto part = parts[i].as_matrix();
    if (part.rows != total.rows || part.columns != total.columns) throw misfit(parts, 0, i);
    std::transform(total.cells.begin(), total.cells.end(), part.cells.begin(), total.cells.begin(), combine);
  }
  return value{std::move(total)};
}

/// Every worker sends its part to the root.
collective converge(seat self, rank_type root, const value& part) {
  if (self.rank != root) check_movable(part.size_in_bytes() * (self.workers - 1));
  return {{{root, self.rank, part}}, self.rank == root ? self.workers : 0};
}

}  // namespace

reduction find_reduction(std::string_view name) {
  // A NaN must show in the result, or a computation that diverged would seem to have converged.
  if (name == "min") return [](double x, double y) { return std::isnan(y) ? y : std::min(x, y); };
  if (name == "max") return [](double x, double y) { return std::isnan(y) ? y : std::max(x, y); };
  if (name == "sum") return [](double x, double y) { return x + y; };
  if (name == "product") return [](double x, double y) { return x * y; };
  return nullptr;
}

collective broadcast(seat self, rank_type root, const value& whole) {
  if (self.rank != root) return {{}, 1};
  return {{{root, 0, whole}, {all_others, 0, whole}}, 1};
}

collective scatter(seat self, rank_type root, const value& whole) {
  collective plan{{}, 1};
  if (self.rank != root) return plan;
  // The low ranks take what is left over, so that those without rows come last.
  auto rows = whole.as_matrix().rows;
  std::size_t first = 0;
  for (rank_type to = 0; to < self.workers; ++to) {
    auto count = rows / self.workers + (to < rows % self.workers ? 1 : 0);
    plan.sends.push_back({to, 0, whole.slice(first, count)});
    first += count;
  }
  return plan;
}

collective gather(seat self, rank_type root, const value& part) {
  auto plan = converge(self, root, part);
  if (self.rank == root) plan.finish = [](const std::vector<value>& parts) { return ending{{stack(parts)}}; };
  return plan;
}

collective reduce(seat self, reduction combine, const value& part) {
  part.as_matrix();  // Refuses a text on the worker that has it.
  auto plan = converge(self, 0, part);
  if (self.rank != 0) return {plan.sends, 1};
  plan.finish = [combine](const std::vector<value>& parts) {
    auto total = fold(parts, combine);
    return ending{{total}, {{all_others, 0, total}}};
  };
  return plan;
}

collective exchange(seat self, const value& part, std::optional<std::size_t> rows, bool periodic) {
  auto front = part, back = part;
  if (rows && part.as_matrix().rows > 0) {
    auto held = part.as_matrix().rows;
    if (held < *rows)
      throw std::runtime_error{fmt::format("{} has too few rows to share {}", part.describe(), *rows)};
    front = part.slice(0, *rows);
    back = part.slice(held - *rows, *rows);
  }
  constexpr std::uint32_t from_previous = 0, from_next = 1;
  rank_type previous = (self.rank + self.workers - 1) % self.workers, next = (self.rank + 1) % self.workers;
  // At an end, a worker fills the empty slot itself.
  bool first = !periodic && self.rank == 0, last = !periodic && next == 0;
  return {{first ? shipment{self.rank, from_previous} : shipment{previous, from_next, front},
           last ? shipment{self.rank, from_next} : shipment{next, from_previous, back}},
          2};
}

collective barrier(seat self) { return reduce(self, find_reduction("sum"), value{}); }

}  // namespace grp::script
