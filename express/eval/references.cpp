#include "express/eval/references.hpp"

#include "express/eval/aggregates.hpp"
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
  if (std::ranges::all_of(all, wanted)) return value::of(all, value_kind::bag);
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
  m.look_around();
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

}  // namespace grp::express
