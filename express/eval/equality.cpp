#include "express/eval/equality.hpp"

#include <compare>

#include "express/eval/aggregates.hpp"
#include "express/eval/machine.hpp"

namespace grp::express {
namespace {

/// How many references deep a hash of content looks.
constexpr int hashed_depth = 2;

std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15;
  return bits ^ bits >> 29;
}

std::partial_ordering order_numbers(value a, value b) {
  if (a.is(value_kind::integer) && b.is(value_kind::integer)) return a.integer() <=> b.integer();
  return a.number() <=> b.number();
}

bool is_ordered(value aggregate) { return !aggregate.is(value_kind::bag) && !aggregate.is(value_kind::set); }

/// The value in a slot, or nothing where the attribute is derived.
std::optional<value> stored_value(machine& m, value owner, std::uint32_t slot) {
  const member& stored = owner.entity_shape().members[slot];
  if (stored.effective->kind != attribute_kind::stored) return std::nullopt;
  if (owner.is(value_kind::constructed)) return owner.entity().slots()[slot];
  if (owner.instance().damaged) m.meet_damage();
  return m.load(owner.instance().cells()[slot], stored.tag);
}

logical equal_entities(machine& m, value a, value b) {
  const shape& type = a.entity_shape();
  if (&type != &b.entity_shape()) return logical::no;
  if (type.entities.empty()) return logical::unknown;
  // On a cycle, a pair that is already being compared is taken as equal.
  const std::pair pair(a.payload(), b.payload());
  if (!m.comparing.insert(pair).second) return logical::yes;
  logical result = logical::yes;
  for (std::uint32_t slot = 0; slot < type.slots && result != logical::no && m.raised == nullptr; ++slot)
    if (const std::optional<value> left = stored_value(m, a, slot))
      result = std::min(result, equal(m, *left, *stored_value(m, b, slot), sameness::content));
  m.comparing.erase(pair);
  return result;
}

logical equal_unordered(machine& m, value a, value b, sameness kind) {
  matcher others(m, b, kind);
  std::vector<value> unmatched;
  for (std::uint32_t i = 0; i < a.size(); ++i)
    if (const value each = m.element(a, i); !others.take(each)) unmatched.push_back(each);
  for (const value each : unmatched) {
    bool possible = false;
    for (std::uint32_t j = 0; j < b.size() && !possible && m.spend(); ++j)
      possible = !others.taken(j) && equal(m, each, m.element(b, j), kind) != logical::no;
    if (!possible) return logical::no;
  }
  return unmatched.empty() ? logical::yes : logical::unknown;
}

logical equal_aggregates(machine& m, value a, value b, sameness kind) {
  if (a.size() != b.size()) return logical::no;
  if (a.is(value_kind::array) && b.is(value_kind::array) && low_index(a) != low_index(b)) return logical::no;
  if (a.size() > 1 && !(is_ordered(a) && is_ordered(b))) return equal_unordered(m, a, b, kind);
  logical result = logical::yes;
  for (std::uint32_t i = 0; i < a.size() && result != logical::no && m.raised == nullptr; ++i)
    result = std::min(result, equal(m, m.element(a, i), m.element(b, i), kind));
  return result;
}

std::uint64_t hash_to_depth(machine& m, value v, sameness kind, int depth) {
  switch (v.kind()) {
    case value_kind::unset: return 0;
    case value_kind::integer:
    case value_kind::real: return mix(std::bit_cast<std::uint64_t>(v.number() + 0.0));  // -0.0 becomes 0.0.
    case value_kind::logical:
    case value_kind::enumeration: return mix(v.payload());
    case value_kind::string:
    case value_kind::binary: return std::hash<std::string_view>()(v.text());
    case value_kind::instance:
    case value_kind::constructed: break;
    default: {
      // A sum, since a list may equal a set in any order.
      std::uint64_t sum = v.size();
      for (std::uint32_t i = 0; i < v.size() && depth > -4; ++i)
        sum += mix(hash_to_depth(m, m.element(v, i), kind, depth > 0 ? depth : depth - 1) + 1);
      return sum;
    }
  }
  if (kind == sameness::address) return mix(v.payload());
  if (kind == sameness::instance) return v.is(value_kind::instance) ? mix(v.instance().index + 1) : 0;
  const shape& type = v.entity_shape();
  std::uint64_t hash = type.entities.empty() ? 0 : type.entities.back()->id;
  for (std::uint32_t slot = 0; slot < type.slots && depth > 0; ++slot) {
    const std::optional<value> stored = stored_value(m, v, slot);
    // With an unset attribute, it is at most UNKNOWN to equal anything but itself.
    if (stored && stored->is_unset()) return hash_to_depth(m, v, sameness::instance, 0);
    const value each = stored.value_or(value{});
    // Long aggregates count by size alone, so that a hash costs little whatever the entity holds.
    const bool long_list = each.is_aggregate() && each.size() > 8;
    hash = mix(hash + 1) + (long_list ? each.size() : hash_to_depth(m, each, kind, depth - 1));
  }
  return hash;
}

std::partial_ordering order_items(machine& m, value a, value b) {
  for (const type_tag tag : {a.tag(), b.tag()}) {
    const std::vector<symbol>& items = m.tags[tag].declared->base->items;
    const auto left = std::find(items.begin(), items.end(), a.item());
    const auto right = std::find(items.begin(), items.end(), b.item());
    if (left != items.end() && right != items.end()) return left <=> right;
  }
  return a.item() == b.item() ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
}

std::partial_ordering order(machine& m, value a, value b) {
  if (a.is_number() && b.is_number()) return order_numbers(a, b);
  if (a.kind() != b.kind()) return std::partial_ordering::unordered;
  if (a.is_text()) return a.text() <=> b.text();
  if (a.is(value_kind::logical)) return a.payload() <=> b.payload();
  return a.is(value_kind::enumeration) ? order_items(m, a, b) : std::partial_ordering::unordered;
}

}  // namespace

logical equal_in_full(machine& m, value a, value b, sameness kind) {
  if (a.is_unset() || b.is_unset()) return logical::unknown;
  if (a.is_number() && b.is_number()) return truth(std::is_eq(order_numbers(a, b)));
  if (a.is_aggregate() && b.is_aggregate())
    return m.nested([&] { return value::of(equal_aggregates(m, a, b, kind)); }).as_logical();
  if (a.is_entity() && b.is_entity()) {
    if (a.payload() == b.payload() || kind != sameness::content) return truth(a.payload() == b.payload());
    return m.nested([&] { return value::of(equal_entities(m, a, b)); }).as_logical();
  }
  if (a.kind() != b.kind()) return logical::no;
  return truth(a.is_text() ? a.text() == b.text() : a.payload() == b.payload());
}

std::uint64_t hash_of(machine& m, value v, sameness kind) {
  return hash_to_depth(m, v, kind, kind == sameness::content ? hashed_depth : 0);
}

logical compare(machine& m, op comparison, value a, value b) {
  switch (comparison) {
    case op::equal: return equal(m, a, b, sameness::content);
    case op::not_equal: return !equal(m, a, b, sameness::content);
    case op::same: return equal(m, a, b, sameness::address);
    case op::not_same: return !equal(m, a, b, sameness::address);
    default: break;
  }
  if (a.is_aggregate() && b.is_aggregate()) {
    if (comparison == op::less_equal) return is_subset(m, a, b);
    return comparison == op::greater_equal ? is_subset(m, b, a) : logical::unknown;
  }
  const std::partial_ordering found = order(m, a, b);
  if (found == std::partial_ordering::unordered) return logical::unknown;
  if (std::is_eq(found)) return truth(comparison == op::less_equal || comparison == op::greater_equal);
  return truth(std::is_lt(found) == (comparison == op::less || comparison == op::less_equal));
}

// Hashes by address would make the number of steps differ from run to run.
matcher::matcher(machine& m, value aggregate, sameness kind)
    : machine_(m),
      aggregate_(aggregate),
      kind_(kind == sameness::address ? sameness::instance : kind),
      skipped_(aggregate.size() + 1),
      taken_(aggregate.size()) {
  for (std::uint32_t i = 0; i < aggregate.size(); ++i)
    by_hash_.emplace_back(hash_of(m, m.element(aggregate, i), kind_), i);
  std::sort(by_hash_.begin(), by_hash_.end());
}

bool matcher::take(value wanted) {
  const std::uint64_t hash = hash_of(machine_, wanted, kind_);
  const std::size_t run =
      std::lower_bound(by_hash_.begin(), by_hash_.end(), std::pair(hash, 0U)) - by_hash_.begin();
  for (std::size_t i = run + skipped_[run];
       i < by_hash_.size() && by_hash_[i].first == hash && machine_.spend(); ++i) {
    const std::uint32_t position = by_hash_[i].second;
    if (taken_[position] ||
        equal(machine_, wanted, machine_.element(aggregate_, position), kind_) != logical::yes)
      continue;
    skipped_[run] += i == run + skipped_[run];
    taken_[position] = true;
    return true;
  }
  return false;
}

}  // namespace grp::express
