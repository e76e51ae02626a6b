#include "express/eval/entity_values.hpp"

#include "express/eval/aggregates.hpp"

namespace grp::express {
namespace {

constructed& unfilled(machine& m, const shape& type) {
  return *new (m.allocate(sizeof(constructed) + sizeof(value) * type.slots)) constructed{&type};
}

value slot_value(machine& m, value owner, std::uint32_t slot) {
  if (owner.is(value_kind::constructed)) return owner.entity().slots()[slot];
  return m.load(owner.instance().cells()[slot], owner.entity_shape().members[slot].tag);
}

/// Copies the attributes that `from` has set, and that `owner` declares if it is given.
void copy_slots(machine& m, value from, value to, const entity* owner = nullptr) {
  const shape& type = from.entity_shape();
  for (std::uint32_t slot = 0; slot < type.slots; ++slot) {
    const attribute& original = *type.members[slot].effective->original;
    if (owner != nullptr && original.owner != owner) continue;
    if (const value item = slot_value(m, from, slot); !item.is_unset())
      to.entity().slots()[to.entity_shape().slot_of(original)] = item;
  }
}

}  // namespace

value construct(machine& m, const shape& type) {
  constructed& made = unfilled(m, type);
  std::fill_n(made.slots(), type.slots, value{});
  return value::of(made);
}

void initialise(machine& m, value entity, std::uint32_t slot, value assigned) {
  const type& declared = *entity.entity_shape().members[slot].effective->declared;
  entity.entity().slots()[slot] = assigned.is_entity() ? assigned : conform(m, assigned, declared);
}

value combine(machine& m, value a, value b) {
  if (!a.is_entity() || !b.is_entity()) return {};
  const shape*& joint = m.lookups.combined_shapes[{&a.entity_shape(), &b.entity_shape()}];
  if (joint == nullptr) {
    std::vector<const entity*> parts = a.entity_shape().entities;
    parts.insert(parts.end(), b.entity_shape().entities.begin(), b.entity_shape().entities.end());
    joint = &m.schema.shape_of(std::move(parts));
  }
  const value result = construct(m, *joint);
  copy_slots(m, a, result);
  copy_slots(m, b, result);
  return result;
}

value part_of(machine& m, value whole, const entity& part) {
  if (!whole.is_entity() || !whole.entity_shape().is(part)) return {};
  const value result = construct(m, m.schema.shape_of({&part}));
  copy_slots(m, whole, result, &part);
  return result;
}

value with_attribute(machine& m, value owner, attribute_key key, value assigned) {
  if (!owner.is_entity()) return owner;
  const shape& type = owner.entity_shape();
  const std::uint32_t position = type.find(key) & ~shape::computed;
  if (position >= type.slots) return owner;
  const value result = value::of(unfilled(m, type));
  for (std::uint32_t slot = 0; slot < type.slots; ++slot)
    if (slot != position) result.entity().slots()[slot] = slot_value(m, owner, slot);
  initialise(m, result, position, assigned);
  return result;
}

}  // namespace grp::express
