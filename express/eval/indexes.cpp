#include "express/eval/indexes.hpp"

#include "express/eval/aggregates.hpp"
#include "express/eval/equality.hpp"
#include "express/eval/machine.hpp"

namespace grp::express {
namespace {

/// Building a table costs about this many scans.
constexpr std::uint32_t scans_before_table = 4;

std::uint64_t identity_of(value aggregate) {
  return aggregate.form() == storage::model ? aggregate.payload() : aggregate.header().serial;
}

/// Calls `visit` with the hash of a value or, if `many`, of each of its elements.
template <class Visit>
void for_each_hash(machine& m, value v, bool many, const probe_mode& mode, Visit visit) {
  const sameness kind = mode.by_value ? sameness::content : sameness::instance;
  if (!many && !v.is_unset()) visit(hash_of(m, v, kind));
  if (!many || !v.is_aggregate()) return;
  for (std::uint32_t i = 0; i < v.size(); ++i) visit(hash_of(m, m.element(v, i), kind));
}

}  // namespace

indexes::member_table& indexes::table_for(value aggregate) {
  const std::uint64_t identity = identity_of(aggregate);
  member_table* chosen = members_.data();
  for (member_table& table : members_)
    if (table.identity == identity || (chosen->identity != identity && table.worth < chosen->worth))
      chosen = &table;
  if (chosen->identity != identity) {
    clock_ = chosen->worth;
    *chosen = member_table();
    chosen->identity = identity;
  }
  // Large tables outlast small ones, but none stays for ever unused.
  chosen->worth = clock_ + aggregate.size();
  return *chosen;
}

std::optional<logical> indexes::find(machine& m, value aggregate, value wanted) {
  member_table& table = table_for(aggregate);
  if (++table.searches <= scans_before_table) return std::nullopt;
  const std::size_t size = aggregate.size();
  if (table.positions.size() < size * 2) {
    table.positions.assign(std::bit_ceil(size * 3), 0);
    table.indexed = 0;
  }
  const std::size_t mask = table.positions.size() - 1;
  // The table serves every view of the buffer, so it may hold positions past this one's end.
  const auto search = [&](value item) -> std::uint32_t& {
    for (std::size_t i = hash_of(m, item, sameness::address);; ++i) {
      std::uint32_t& entry = table.positions[i & mask];
      if (entry == 0 || (entry <= size &&
                         equal(m, m.element(aggregate, entry - 1), item, sameness::address) == logical::yes))
        return entry;
    }
  };
  bool found = false;
  m.unbudgeted([&] {
    for (; table.indexed < size; ++table.indexed) {
      const value item = m.element(aggregate, table.indexed);
      if (item.is_unset())
        table.first_unset = std::min(table.first_unset, table.indexed);
      else if (std::uint32_t& entry = search(item); entry == 0)
        entry = table.indexed + 1;
    }
    found = search(wanted) != 0;
    return value{};
  });
  if (found) return logical::yes;
  return table.first_unset < size ? logical::unknown : logical::no;
}

indexes::key_table indexes::index_keys(const node& tree, machine& m, value* frame, value source) {
  key_table table{identity_of(source), source.size(), {}, {}};
  table.by_hash.reserve(source.size());
  for (std::uint32_t i = 0; i < source.size(); ++i) {
    machine::scratch_scope scope(m);
    m.unbudgeted([&] {
      frame[tree.slot] = m.element(source, i);
      const value key = evaluate(tree[1], m, frame);
      if (std::exchange(m.raised, nullptr) != nullptr)
        table.without_key.push_back(i);
      else
        for_each_hash(m, key, tree.probe.many_keys, tree.probe,
                      [&](std::uint64_t hash) { table.by_hash.emplace_back(hash, i); });
      return value{};
    });
    scope.release();
  }
  std::sort(table.by_hash.begin(), table.by_hash.end());
  return table;
}

value indexes::probe(const node& tree, machine& m, value* frame) {
  const value source = evaluate(tree[0], m, frame);
  if (!source.is_aggregate() || source.is(value_kind::array) || source.size() < smallest ||
      m.raised != nullptr)
    return source;
  const value wanted = evaluate(tree[2], m, frame);
  // The scan meets the fault again, unless something else settles the condition first.
  if (std::exchange(m.raised, nullptr) != nullptr) return source;
  if (const key_table& known = keys_[&tree];
      known.identity != identity_of(source) || known.size != source.size()) {
    key_table built = index_keys(tree, m, frame, source);  // May add to keys_.
    keys_[&tree] = std::move(built);
  }
  const key_table& table = keys_[&tree];
  std::vector<std::uint32_t> positions = table.without_key;
  for_each_hash(m, wanted, tree.probe.many_wanted, tree.probe, [&](std::uint64_t hash) {
    auto match = std::lower_bound(table.by_hash.begin(), table.by_hash.end(), std::pair(hash, 0U));
    for (; match != table.by_hash.end() && match->first == hash; ++match) positions.push_back(match->second);
  });
  std::sort(positions.begin(), positions.end());
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  value result = m.new_aggregate(source.kind(), positions.size());
  for (const std::uint32_t position : positions) result = appended(m, result, m.element(source, position));
  return result;
}

}  // namespace grp::express
