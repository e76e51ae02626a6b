#include "express/schema/shape.hpp"

#include "express/schema/combinations.hpp"
#include "express/schema/dictionary.hpp"
#include "express/schema/resolver.hpp"

namespace grp::express {
namespace {

void lay_out(shape& result, const dictionary& schema) {
  const auto for_each_attribute = [&](auto visit) {
    for (const entity* part : result.entities)
      for (const attribute* declared : part->attributes) visit(*declared);
  };
  const auto add = [&](const attribute& declared) {
    result.positions[declared.key] = static_cast<std::uint16_t>(result.members.size());
    result.members.push_back({declared.declared->tag, &declared, {&declared}});
  };
  for_each_attribute([&](const attribute& declared) {
    if (declared.has_slot()) add(declared);
  });
  result.slots = static_cast<std::uint32_t>(result.members.size());
  for_each_attribute([&](const attribute& declared) {
    if (declared.has_slot()) return;
    if (declared.original == &declared) return add(declared);
    member& inherited = result.members[result.positions[declared.key]];
    inherited.declarations.push_back(&declared);
    // Once one line of inheritance derives it, no other can store it.
    if (inherited.effective->kind == attribute_kind::derived && declared.kind == attribute_kind::stored)
      return;
    inherited.effective = &declared;
    if (declared.declared->base->kind != type_kind::broken) inherited.tag = declared.declared->tag;
  });
  for (std::size_t i = 0; i < result.members.size(); ++i) {
    const attribute& effective = *result.members[i].effective;
    const type& base = *effective.declared->base;
    if (i >= result.slots || effective.kind != attribute_kind::stored ||
        (base.kind == type_kind::array && base.low.computed != nullptr))
      result.positions[effective.key] |= shape::computed;
  }
  for_each_attribute([&](const attribute& declared) {
    std::uint16_t& by_name = result.positions[*schema.key_of_name(declared.name.id)];
    if (by_name == shape::absent) by_name = result.positions[declared.key];
  });
}

}  // namespace

shape::shape(const dictionary& schema, std::uint32_t number, const std::vector<const entity*>& leaves)
    : positions(schema.key_count(), absent),
      holders(schema.tags().size()),
      test_results(remembered_tests),
      id(number) {
  for (const entity* leaf : leaves) {
    if (!name.empty()) name += '+';
    name += leaf->name.text;
    if (fault == nullptr) fault = leaf->fault;
    for (const entity* ancestor : leaf->ancestry)
      if (std::exchange(holders[ancestor->as_type->tag], 1) == 0) entities.push_back(ancestor);
  }
  for (const entity* part : entities) types.push_back(part->as_type);
  types = types_holding(std::move(types));
  for (const type* holder : types) holders[holder->tag] = 1;
  lay_out(*this, schema);
  illegal = why_illegal(*this, leaves);
}

}  // namespace grp::express
