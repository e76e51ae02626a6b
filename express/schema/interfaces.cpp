#include "express/schema/interfaces.hpp"

#include <fmt/core.h>

namespace grp::express {
namespace {

/// Returns whether that changed anything.
bool make_visible(schema_unit& into, symbol name, const declaration& what, bool use) {
  const auto [existing, added] = into.names.names.emplace(name, what);
  if (added && !use) into.referenced.insert(name);
  return added || (use && existing->second == what && into.referenced.erase(name) > 0);
}

bool import_from(schema_unit& into, const interface& spec, const schema_unit& from) {
  bool changed = false;
  for (const interface::item& item : spec.items)
    if (const declaration found = from.names.find(item.name.id); found.index() != 0)
      changed |= make_visible(into, item.alias.id, found, spec.use);
  if (!spec.items.empty()) return changed;
  for (const auto& [name, what] : from.names.names) {
    if ((as_type(what) != nullptr || !spec.use) && !from.referenced.contains(name))
      changed |= make_visible(into, name, what, spec.use);
  }
  return changed;
}

void report_missing(declarations& all, const interface& spec) {
  const schema_unit* from = find_unit(all, spec.from.id);
  if (from == nullptr) {
    all.record({spec.from.text.data(), fmt::format("schema {} was not found", spec.from.text)});
    return;
  }
  for (const interface::item& item : spec.items)
    if (from->names.find(item.name.id).index() == 0)
      all.record({item.name.text.data(), fmt::format("schema {} has no {}", spec.from.text, item.name.text)});
}

}  // namespace

const schema_unit* find_unit(const declarations& all, symbol name) {
  for (const schema_unit& unit : all.units)
    if (unit.name.id == name) return &unit;
  return nullptr;
}

void import_interfaces(declarations& all) {
  // USE chains may be circular, so this runs until nothing more arrives.
  for (bool changed = true; changed;) {
    changed = false;
    for (auto unit = all.units.rbegin(); unit != all.units.rend(); ++unit)
      for (const interface& spec : unit->interfaces)
        if (const schema_unit* from = find_unit(all, spec.from.id); from != nullptr && from != &*unit)
          changed |= import_from(*unit, spec, *from);
  }
  for (const schema_unit& unit : all.units)
    for (const interface& spec : unit.interfaces) report_missing(all, spec);
}

absl::flat_hash_set<const type*> interfaced_types(const schema_unit& root) {
  absl::flat_hash_set<const type*> found;
  std::vector<const type*> pending;
  const auto need = [&](const type* needed) {
    if (needed != nullptr && found.insert(needed).second) pending.push_back(needed);
  };
  for (const auto& [name, what] : root.names.names) need(as_type(what));
  while (!pending.empty()) {
    const type& next = *pending.back();
    pending.pop_back();
    need(next.element);
    for (const type* member : next.members) need(member);
    if (next.of_entity == nullptr) continue;
    for (const entity* supertype : next.of_entity->supertypes) need(supertype->as_type);
    for (const attribute* each : next.of_entity->attributes) need(each->declared);
  }
  return found;
}

}  // namespace grp::express
