#include "express/eval/content_cache.hpp"

#include <absl/cleanup/cleanup.h>

#include "express/eval/machine.hpp"

namespace grp::express {
namespace {

constexpr int table_bits = 9;

std::span<const cell> cells_of(const row& instance) { return {instance.cells(), instance.type->slots}; }

bool holds_cells(cell stored) { return stored.is(cell_kind::list) || stored.is(cell_kind::typed); }

std::uint64_t hash_of(std::span<const cell> cells, std::uint64_t hash) {
  for (const cell each : cells) {
    if (holds_cells(each))
      hash = hash_of(each.elements(), hash);
    else if (each.is_real() || each.is(cell_kind::integer))
      hash = (std::rotl(hash, 23) ^ std::bit_cast<std::uint64_t>(each)) * 0x9E3779B97F4A7C15;
  }
  return hash;
}

bool same_content(cell a, cell b) {
  if (a == b) return true;
  if (a.kind() != b.kind()) return false;
  if (a.is(cell_kind::string)) return a.text() == b.text();
  return holds_cells(a) && a.head().tag == b.head().tag &&
         std::ranges::equal(a.elements(), b.elements(), same_content);
}

bool alike(const row* a, const row* b) {
  return a == b || (a->type == b->type && std::ranges::equal(cells_of(*a), cells_of(*b), same_content));
}

}  // namespace

value content_cache::evaluate(const node& tree, machine& m, value* frame) {
  const auto as_written = [&] { return express::evaluate(*tree.first, m, frame); };
  inputs given{};
  auto hash = reinterpret_cast<std::uintptr_t>(&tree);
  for (std::size_t i = 1; i < tree.operands.size(); ++i) {
    const value input = express::evaluate(tree[i], m, frame);
    if (m.raised != nullptr || m.confined || !input.is(value_kind::instance) || input.instance().refers ||
        input.instance().damaged)
      return as_written();
    given[i - 1] = &input.instance();
    hash = hash_of(cells_of(input.instance()), hash);
  }
  if (given[1] == nullptr) given[1] = given[0];

  entries_.resize(std::size_t{1} << table_bits);
  entry& known = entries_[hash >> (64 - table_bits)];
  // A rule can also tell whether its two inputs are one instance.
  if (known.tree != &tree || (known.seen[0] == known.seen[1]) != (given[0] == given[1]) ||
      !std::ranges::equal(known.seen, given, alike)) {
    const machine::scratch_scope scope(m);
    m.confined = true;
    const absl::Cleanup free = [&] { m.confined = false; };
    const value result = m.unbudgeted(as_written);
    const bool keeps =
        std::exchange(m.raised, nullptr) == nullptr && result.is_scalar() && !result.is_entity();
    known = {&tree, given, keeps ? std::optional(result) : std::nullopt};
    scope.release();
  }
  return known.result ? *known.result : as_written();
}

}  // namespace grp::express
