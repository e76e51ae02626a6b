#include "express/eval/indexes.hpp"

#include <numeric>

#include "express/eval/aggregates.hpp"
#include "express/eval/equality.hpp"
#include "express/eval/machine.hpp"

namespace grp::express {
namespace {

/// Building a table costs about this many scans.
constexpr std::uint32_t scans_before_table = 4;
/// So long an aggregate of the model keeps its table, however many others are searched in turn.
constexpr std::uint32_t smallest_lasting = 256;
/// With no more candidates than this, an index on a further key would not pay.
constexpr std::size_t few_enough = 4;

std::uint64_t identity_of(value aggregate) {
  return aggregate.form() == storage::model ? aggregate.payload() : aggregate.header().serial;
}

/// Calls `visit` with the hash of a value or, if `many`, of each of its elements.
template <class Visit>
void for_each_hash(machine& m, value v, bool many, const probe_mode& mode, Visit visit) {
  const sameness kind = mode.by_value ? sameness::content : sameness::instance;
  const auto hash = [&](value item) {
    return static_cast<std::uint32_t>(hash_of(m, item, kind) * 0x9E3779B97F4A7C15 >> 32);
  };
  if (!many && !v.is_unset()) visit(hash(v));
  if (!many || !v.is_aggregate()) return;
  for (std::uint32_t i = 0; i < v.size(); ++i) visit(hash(m.element(v, i)));
}

indexes::selection in_order(std::vector<std::uint32_t> positions) {
  std::sort(positions.begin(), positions.end());
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  const auto owner = std::make_shared<std::vector<std::uint32_t>>(std::move(positions));
  return {*owner, nullptr, owner};
}

indexes::selection united(std::span<const std::uint32_t> some, std::span<const std::uint32_t> others) {
  std::vector<std::uint32_t> all(some.begin(), some.end());
  all.insert(all.end(), others.begin(), others.end());
  return in_order(std::move(all));
}

}  // namespace

void indexes::clear() {
  members_ = {};
  lasting_members_.clear();
  keys_.clear();
}

indexes::member_table& indexes::table_for(value aggregate) {
  const std::uint64_t identity = identity_of(aggregate);
  if (aggregate.form() == storage::model && aggregate.size() >= smallest_lasting)
    return lasting_members_[identity];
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

indexes::key_table::key_table(const node& tree, const node& match, machine& m, value* frame, value source)
    : identity(identity_of(source)), size(source.size()) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> hashes;
  hashes.reserve(size);
  for (std::uint32_t i = 0; i < size; ++i) {
    const machine::scratch_scope scope(m);
    m.unbudgeted([&] {
      frame[tree.slot] = m.next_element(source, i);
      const value key = evaluate(match[0], m, frame);
      if (m.raised == nullptr)
        for_each_hash(m, key, match.probe.many_keys, match.probe,
                      [&](std::uint32_t hash) { hashes.emplace_back(hash, i); });
      if (std::exchange(m.raised, nullptr) != nullptr) without_key.push_back(i);
      return value{};
    });
    scope.release();
  }
  // A counting sort, in which each start moves to its bucket's end: the start of the next.
  buckets = hashes.size() + 1;
  starts.resize(buckets + 2);
  for (const auto& entry : hashes) ++starts[bucket_of(entry.first) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  positions.resize(hashes.size());
  for (const auto& entry : hashes) positions[starts[bucket_of(entry.first) + 1]++] = entry.second;
  if (tree[0].kind != op::extent) return;
  hashes = decltype(hashes)();
  cells.reserve(positions.size());
  for (const std::uint32_t position : positions) cells.push_back(source.cells()[position]);
}

indexes::selection indexes::matching(const node& tree, const node& match, machine& m, value* frame,
                                     value source, value wanted) {
  std::shared_ptr<const key_table> table = keys_[&match];
  if (table == nullptr || table->identity != identity_of(source) || table->size != source.size()) {
    table = std::make_shared<key_table>(tree, match, m, frame, source);  // May add to keys_.
    keys_[&match] = table;
  }
  const auto bucket = [&](std::uint32_t hash) {
    const std::uint32_t* start = &table->starts[table->bucket_of(hash)];
    return std::span(table->positions).subspan(start[0], start[1] - start[0]);
  };
  selection result;
  if (!match.probe.many_keys && !match.probe.many_wanted && table->without_key.empty()) {
    for_each_hash(m, wanted, false, match.probe,
                  [&](std::uint32_t hash) { result.positions = bucket(hash); });
    if (!table->cells.empty() && !result.positions.empty())
      result.cells = &table->cells[result.positions.data() - table->positions.data()];
    result.owner = std::move(table);
    return result;
  }
  std::vector<std::uint32_t> merged = table->without_key;
  for_each_hash(m, wanted, match.probe.many_wanted, match.probe, [&](std::uint32_t hash) {
    merged.insert(merged.end(), bucket(hash).begin(), bucket(hash).end());
  });
  return in_order(std::move(merged));
}

std::optional<indexes::selection> indexes::satisfying(const node& tree, const node& match, machine& m,
                                                      value* frame, value source) {
  if (m.raised != nullptr) return std::nullopt;
  if (match.kind == op::either) {
    const std::optional<selection> left = satisfying(tree, match[0], m, frame, source);
    const std::optional<selection> right = left ? satisfying(tree, match[1], m, frame, source) : left;
    return left && right ? std::optional(united(left->positions, right->positions)) : std::nullopt;
  }
  const value wanted = evaluate(match[1], m, frame);
  // The scan meets the fault again, unless something else settles the condition first.
  if (m.raised == &faults::damage || std::exchange(m.raised, nullptr) != nullptr) return std::nullopt;
  return matching(tree, match, m, frame, source, wanted);
}

std::optional<indexes::selection> indexes::select(const node& tree, machine& m, value* frame, value source,
                                                  std::uint32_t last) {
  std::optional<selection> best;
  if (!source.is_aggregate() || source.is(value_kind::array) || source.size() < smallest) return best;
  for (const node* match : std::span(tree.operands).subspan(1)) {
    if (best && best->positions.size() <= few_enough) break;
    std::optional<selection> found = satisfying(tree, *match, m, frame, source);
    if (found && (!best || found->positions.size() < best->positions.size())) best = std::move(found);
  }
  return best && tree.flag ? united(best->positions, {&last, 1}) : best;
}

value indexes::probe(const node& tree, machine& m, value* frame) {
  const value source = evaluate(tree[0], m, frame);
  const std::optional<selection> found = select(tree, m, frame, source, source.size() - 1);
  if (!found) return source;
  if (found->cells != nullptr) return value::of({found->cells, found->positions.size()}, source.kind());
  value result = m.new_aggregate(source.kind(), found->positions.size());
  for (const std::uint32_t position : found->positions)
    result = appended(m, result, m.element(source, position));
  return result;
}

}  // namespace grp::express
