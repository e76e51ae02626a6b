#include "express/eval/references.hpp"

#include "express/eval/aggregates.hpp"
#include "express/schema/resolver.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

/// The names of the built-in types that hold a value (ISO 10303-11, 15.25).
std::vector<std::string> simple_names(value subject, type_kind declared) {
  switch (subject.kind()) {
    case value_kind::integer:
    case value_kind::real:
      if (declared == type_kind::integer || (subject.is(value_kind::integer) && declared != type_kind::real))
        return {"INTEGER", "REAL", "NUMBER"};
      return {"REAL", "NUMBER"};
    case value_kind::logical:
      if (declared != type_kind::logical && subject.as_logical() != logical::unknown)
        return {"BOOLEAN", "LOGICAL"};
      return {"LOGICAL"};
    case value_kind::string: return {"STRING"};
    case value_kind::binary: return {"BINARY"};
    case value_kind::array: return {"ARRAY"};
    case value_kind::list: return {"LIST"};
    case value_kind::bag: return {"BAG"};
    case value_kind::set: return {"SET", "BAG"};
    default: return {};
  }
}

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

indexes::role find_role(const dictionary& schema, std::string_view name) {
  const std::string upper = upper_case(name);
  const std::string_view words = upper;
  const std::size_t first = words.find('.');
  const std::size_t last = words.rfind('.');
  if (first == last) return {};
  const type* user = schema.find_qualified(words.substr(0, first), words.substr(first + 1, last - first - 1));
  if (user == nullptr || user->of_entity == nullptr) return {};
  const attribute* through = user->of_entity->find(schema.all().symbols.find(words.substr(last + 1)));
  return through == nullptr ? indexes::role{} : indexes::role{user->of_entity, through->original};
}

value instances_of(machine& m, std::span<const cell> all, const entity& of) {
  const auto wanted = [&](cell each) { return each.target()->type->is(of); };
  if (std::all_of(all.begin(), all.end(), wanted)) return value::of(all, value_kind::bag);
  value result = value::empty(value_kind::bag);
  for (const cell each : all)
    if (wanted(each)) result = appended(m, result, value::of(*each.target()));
  return result;
}

value used_in(machine& m, value target, value role) {
  if (!role.is(value_kind::string)) return value::empty(value_kind::bag);
  if (role.size() == 0) return users_of(m, target, nullptr, nullptr);
  const auto [known, fresh] = m.lookups.roles.try_emplace(absl::string_view(role.text().data(), role.size()));
  if (fresh) known->second = find_role(m.schema, role.text());
  if (known->second.through == nullptr) return value::empty(value_kind::bag);
  return users_of(m, target, known->second.through, known->second.user);
}

value roles_of(machine& m, value target) {
  if (target.is_unset()) return {};
  value result = value::empty(value_kind::set);
  if (!target.is(value_kind::instance)) return result;
  if (target.instance().mentioned) m.meet_damage();
  const std::span<const std::uint16_t> roles = m.population->roles(target.instance());
  for (auto role = roles.begin(); role != roles.end(); role = std::upper_bound(role, roles.end(), *role)) {
    const attribute& through = m.schema.all().attributes[*role];
    const symbol_table& words = m.schema.all().symbols;
    std::string name(words.upper(through.owner->names->unit->name.id));
    name.append(".")
        .append(words.upper(through.owner->name.id))
        .append(".")
        .append(words.upper(through.name.id));
    result = appended(m, result, m.new_text(name));
  }
  return result;
}

value type_of(machine& m, value subject) {
  const bool unknown = subject.is(value_kind::logical) && subject.as_logical() == logical::unknown;
  const std::uint64_t key = subject.is_entity()
                                ? reinterpret_cast<std::uintptr_t>(&subject.entity_shape()) << 1
                                : std::uint64_t{subject.tag()} << 16 |
                                      static_cast<std::uint64_t>(subject.kind()) << 2 | unknown << 1 | 1;
  if (const auto known = m.lookups.type_names.find(key); known != m.lookups.type_names.end())
    return known->second;
  if (m.raised != nullptr) return {};

  const tag_info& declared = m.tags[subject.tag()];
  std::vector<std::string> names;
  for (const type* holder :
       subject.is_entity() ? subject.entity_shape().types : declared.declared->belongs_to)
    for (std::string& name : m.schema.qualified_names(*holder)) names.push_back(std::move(name));
  for (std::string& name : simple_names(subject, declared.base)) names.push_back(std::move(name));
  return m.lookups.type_names[key] = m.unbudgeted([&] {
    value result = value::empty(value_kind::set);
    for (const std::string& name : names) result = appended(m, result, value::of(name, storage::scratch));
    return m.memo.intern(m, result);
  });
}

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
