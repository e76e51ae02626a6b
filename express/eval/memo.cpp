#include "express/eval/memo.hpp"

#include "express/eval/equality.hpp"
#include "express/eval/machine.hpp"

namespace grp::express {
namespace {

using entry = memo_writer::entry;

// A word of a table is 0, an entry's address, or a result itself with one of these marks.
constexpr std::uint64_t instance_mark = 1;
constexpr std::uint64_t small_mark = 2;
constexpr int small_bits = 30;

/// Past this much for one thread, results are computed again, not kept.
constexpr std::size_t base_bytes = std::size_t{256} << 20;
constexpr std::size_t bytes_per_instance = 64;

bool lasts(value v) { return v.is_scalar() || v.form() == storage::model || v.form() == storage::shared; }

/// An entity value has an identity, which two calls must not share.
bool holds_constructed(value v) {
  if (v.is(value_kind::constructed)) return true;
  return v.is_aggregate() && !lasts(v) && std::any_of(v.values(), v.values() + v.size(), holds_constructed);
}

/// Every shared aggregate has an entry for itself before its header.
const entry& own_entry(value shared) { return reinterpret_cast<const entry*>(&shared.header())[-1]; }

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
  auto* own = static_cast<entry*>(memory.allocate(sizeof(entry) + sizeof(buffer) + sizeof(value) * size));
  auto* header =
      new (own + 1) buffer{size, size, transient.header().low, reinterpret_cast<std::uintptr_t>(own)};
  *own = {value(transient.kind(), storage::shared, transient.tag(), std::size_t{size}, header + 1), nullptr};
  copy_all(transient.values(), own->result.values(), size);
  return own->result;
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

value memo_writer::call(machine& m, routine& callee, const row& instance) {
  memo_tables::word& slot = tables_->at(callee, instance);
  const std::uint64_t word = slot.load(std::memory_order_acquire);
  if (word == 0) return compute(m, callee, instance, slot);
  if ((word & instance_mark) != 0) return value::of(*reinterpret_cast<const row*>(word - instance_mark));
  if ((word & small_mark) != 0)
    return {static_cast<value_kind>(word >> 32), storage::model, static_cast<type_tag>(word >> 48),
            std::uint32_t{0}, std::uint64_t{static_cast<std::uint32_t>(word) >> 2}};
  const entry& found = *reinterpret_cast<const entry*>(word);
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
  } else if (!lasts(result)) {
    if (holds_constructed(result)) {
      m.steps -= m.last_cost();
      return result;
    }
    if (bytes_ > base_bytes + bytes_per_instance * m.population->size()) {
      if (result.is_aggregate()) result.header().capacity = 0;  // Like a kept one, it cannot grow in place.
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
  value& known = by_content_[hash_of(m, transient, sameness::address)];
  if (identical(known, transient)) return known;
  bytes_ += sizeof(value) * (transient.size() + 4);
  return known = copy_to(memory_, m, transient);
}

std::uint64_t memo_writer::encode(value lasting, const fault* raised) {
  if (raised == nullptr) {
    if (lasting.is(value_kind::instance)) return lasting.payload() | instance_mark;
    if (lasting.size() == 0 && lasting.form() == storage::model && lasting.payload() >> small_bits == 0)
      return std::uint64_t{lasting.tag()} << 48 | static_cast<std::uint64_t>(lasting.kind()) << 32 |
             lasting.payload() << 2 | small_mark;
    if (lasting.is_aggregate() && lasting.form() == storage::shared && own_entry(lasting).result == lasting)
      return reinterpret_cast<std::uintptr_t>(&own_entry(lasting));
  }
  if (latest_ == nullptr || latest_->result != lasting || latest_->raised != raised)
    latest_ = memory_.make(entry{lasting, raised});
  return reinterpret_cast<std::uintptr_t>(latest_);
}

}  // namespace grp::express
