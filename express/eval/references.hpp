#pragma once

// What rules can ask about entity values: their types and their users.

#include "express/eval/machine.hpp"

namespace grp::express {

/// Those of `all` that are instances of an entity, as a BAG.
value instances_of(machine& m, std::span<const cell> all, const entity& of);

/// The entity and attribute that `'SCHEMA.ENTITY.ATTRIBUTE'` names, or nulls.
indexes::role find_role(const dictionary& schema, std::string_view name);

/// The instances of `user` that refer to `target` through an attribute, as a BAG with an element
/// for each reference. Without an attribute, all that refer to it.
inline value users_of(machine& m, value target, const attribute* through, const entity* user) {
  if (!target.is(value_kind::instance)) return value::empty(value_kind::bag);
  m.look_around();
  if (through == nullptr) return value::of(m.population->users(target.instance()), value_kind::bag);
  const std::span<const cell> all = m.population->users(target.instance(), *through);
  return all.empty() || user == through->owner ? value::of(all, value_kind::bag)
                                               : instances_of(m, all, *user);
}

value used_in(machine& m, value target, value role);
value roles_of(machine& m, value target);
value type_of(machine& m, value subject);

}  // namespace grp::express
