#include "express/eval/memo.hpp"

#include "express/eval/aggregates.hpp"
#include "express/eval/equality.hpp"
#include "express/eval/machine.hpp"

namespace grp::express {
namespace {

// A word of a table is 0 until its result is known. Its two lowest bits say what the rest is.
constexpr std::uint32_t entry_mark = 0;
constexpr std::uint32_t instance_mark = 1;   ///< A rank.
constexpr std::uint32_t singleton_mark = 2;  ///< The rank of a set's only element.
constexpr std::uint32_t small_mark = 3;      ///< A payload, a kind and a tag.
constexpr int small_bits = 10;

/// Past this much for one thread, results are computed again, not kept.
constexpr std::size_t base_bytes = std::size_t{256} << 20;
constexpr std::size_t bytes_per_instance = 64;

/// Equal results mostly come close together, so only so many are kept at hand for sharing.
constexpr std::size_t recent_values = 2039;

bool lasts(value v) { return v.is_scalar() || v.form() == storage::model || v.form() == storage::shared; }

/// An entity value has an identity, which two calls must not share.
bool holds_constructed(value v) {
  if (v.is(value_kind::constructed)) return true;
  return v.is_aggregate() && !lasts(v) && std::any_of(v.values(), v.values() + v.size(), holds_constructed);
}

value singleton(const model& population, std::uint32_t rank) {
  return value::of({&population.at_rank(rank), 1}, value_kind::set);
}

/// The element of a plain set that holds just one instance, or null.
const row* only_instance(value set) {
  if (!set.is(value_kind::set) || set.size() != 1 || set.tag() != 0) return nullptr;
  if (set.form() == storage::model) return set.cells()->target();
  return set.values()->is(value_kind::instance) ? &set.values()->instance() : nullptr;
}

}  // namespace

value copy_to(arena& memory, machine& m, value transient) {
  if (lasts(transient)) return transient;
  if (transient.is_text())
    return value::of(memory.copy(transient.text()), storage::shared, transient.kind(), transient.tag());
  const auto copy_all = [&](const value* from, value* to, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      to[i] = lasts(from[i]) ? from[i] : m.nested([&] { return copy_to(memory, m, from[i]); });
  };
  if (transient.is(value_kind::constructed)) {
    const shape& type = transient.entity_shape();
    auto* copy = new (memory.allocate(sizeof(constructed) + sizeof(value) * type.slots)) constructed{&type};
    copy_all(transient.entity().slots(), copy->slots(), type.slots);
    return value::of(*copy).with_form(storage::shared);
  }
  const std::uint32_t size = transient.size();
  auto* header = static_cast<buffer*>(memory.allocate(sizeof(buffer) + sizeof(value) * size));
  *header = {size, size, transient.header().low, reinterpret_cast<std::uintptr_t>(header)};
  const value copy(transient.kind(), storage::shared, transient.tag(), std::size_t{size}, header + 1);
  copy_all(transient.values(), copy.values(), size);
  return copy;
}

bool identical(value a, value b) {
  if (a == b) return true;
  if (a.kind() != b.kind() || a.tag() != b.tag() || a.size() != b.size()) return false;
  if (a.is_text()) return a.text() == b.text();
  if (!a.is_aggregate() || a.size() == 0) return a.is_aggregate();
  return a.form() != storage::model && b.form() != storage::model && a.header().low == b.header().low &&
         std::equal(a.values(), a.values() + a.size(), b.values(), identical);
}

memo_tables::word* memo_tables::add(const routine& callee) {
  const std::lock_guard lock(mutex_);
  if (tables_[callee.id] == nullptr)
    tables_[callee.id] = owned_.emplace_back(instances_, pages::use::sparse).data();
  return tables_[callee.id];
}

memo_tables::entry* memo_tables::add_block(std::uint32_t& first) {
  const std::lock_guard lock(mutex_);
  const std::size_t number = owned_blocks_.size() + 1;  // No entry has the number 0.
  if (number == blocks_.size()) throw std::bad_alloc();
  first = static_cast<std::uint32_t>(number * block_size);
  return blocks_[number] = owned_blocks_.emplace_back(block_size, pages::use::sparse).data();
}

value memo_writer::call(machine& m, routine& callee, const row& instance) {
  memo_tables::word& slot = tables_->at(callee, instance);
  const std::uint32_t word = slot.load(std::memory_order_acquire);
  if (word == 0) return compute(m, callee, instance, slot);
  const std::uint32_t rest = word >> 2;
  switch (word & 3) {
    case singleton_mark: return singleton(*m.population, rest);
    case instance_mark: return value::of(*m.population->at_rank(rest).target());
    case small_mark:
      return {static_cast<value_kind>(rest >> small_bits & 15), storage::model,
              static_cast<type_tag>(word >> 16), std::uint32_t{0}, std::uint64_t{rest % (1U << small_bits)}};
    default: break;
  }
  const memo_tables::entry& found = (*tables_)[rest];
  return found.raised != nullptr ? m.raise(*found.raised) : found.result;
}

value memo_writer::compute(machine& m, routine& callee, const row& instance, memo_tables::word& slot) {
  if (m.raised != nullptr) return {};
  // Brent's test: a recursion that repeats itself meets the call at the last power of two again.
  if (!under_way_.empty() && under_way_[std::bit_floor(under_way_.size()) - 1] == &slot)
    return m.raise(faults::endless);
  machine::scratch_scope scope(m);
  under_way_.push_back(&slot);
  value result = m.unbudgeted([&] { return m.call(callee, value::of(instance)); });
  under_way_.pop_back();
  if (m.raised != nullptr) {
    result = {};
  } else if (const row* only = only_instance(result)) {
    result = singleton(*m.population, only->rank);
  } else if (!lasts(result)) {
    if (holds_constructed(result)) {
      m.steps -= m.last_cost();
      return result;
    }
    if (bytes_ > base_bytes + bytes_per_instance * m.population->size()) {
      seal(result);  // Like a kept one, it cannot grow in place.
      return result;
    }
    result = m.unbudgeted([&] { return intern(m, result); });
  }
  scope.release();
  slot.store(encode(result, m.raised), std::memory_order_release);
  return result;
}

value memo_writer::intern(machine& m, value transient) {
  if (lasts(transient)) return transient;
  if (recent_.empty()) recent_.resize(recent_values);
  value& known = recent_[hash_of(m, transient, sameness::address) % recent_values];
  if (identical(known, transient)) return known;
  bytes_ += sizeof(value) * (transient.size() + 4);
  return known = copy_to(memory_, m, transient);
}

std::uint32_t memo_writer::encode(value lasting, const fault* raised) {
  if (raised == nullptr) {
    const bool is_instance = lasting.is(value_kind::instance);
    const row* ranked = is_instance ? &lasting.instance() : only_instance(lasting);
    if (ranked != nullptr && ranked->rank < memo_tables::word_range)
      return ranked->rank << 2 | (is_instance ? instance_mark : singleton_mark);
    if (lasting.size() == 0 && lasting.form() == storage::model && lasting.payload() >> small_bits == 0)
      return std::uint32_t{lasting.tag()} << 16 |
             static_cast<std::uint32_t>(lasting.kind()) << (small_bits + 2) |
             static_cast<std::uint32_t>(lasting.payload()) << 2 | small_mark;
  }
  std::uint32_t& recent = recent_entries_[lasting.payload() % recent_entries_.size()];
  if (recent == 0 || (*tables_)[recent].result != lasting || (*tables_)[recent].raised != raised) {
    if (next_entry_ % memo_tables::block_size == 0) block_ = tables_->add_block(next_entry_);
    block_[next_entry_ % memo_tables::block_size] = {lasting, raised};
    recent = next_entry_++;
  }
  return recent << 2 | entry_mark;
}

}  // namespace grp::express
