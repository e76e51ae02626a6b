#include "express/explain/owners.hpp"

#include <absl/container/inlined_vector.h>

#include "express/library/configs.hpp"
#include "express/support/contains.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

constexpr std::size_t widely_shared = 32;
/// These bound the search, so that its cost does not grow with the model.
constexpr std::size_t most_neighbours = 6;
constexpr std::size_t most_visits = 128;

std::string text_in(const row& instance, const attribute* stored) {
  if (stored == nullptr) return {};
  const cell held = instance.cells()[instance.type->slot_of(*stored)];
  return held.is(cell_kind::string) ? printable(held.text(), 255) : "";
}

}  // namespace

/// Each `entity.attribute` or `entity` that the schema declares.
std::vector<object_finder::property> object_finder::resolve(const std::vector<std::string>& names) const {
  const dictionary& schema = population_.schema();
  std::vector<property> found;
  for (const std::string& each : names) {
    const std::string name = upper_case(each);
    const std::size_t dot = name.find('.');
    const type* named = schema.find_keyword(name.substr(0, dot));
    if (named == nullptr || named->of_entity == nullptr) continue;
    const attribute* member = named->of_entity->find(schema.all().symbols.find(name.substr(dot + 1)));
    if (dot == std::string::npos || (member != nullptr && member->kind == attribute_kind::stored))
      found.push_back({named->of_entity, member});
  }
  return found;
}

std::vector<object_finder::property> object_finder::unique_strings() const {
  std::vector<property> found;
  for (const unique_rule& rule : population_.schema().all().unique_rules) {
    const ast& key = *rule.key->expression;
    const attribute* member = key.operands.size() == 1 ? rule.owner->find(key[0].word.id) : nullptr;
    if (member != nullptr && member->kind == attribute_kind::stored &&
        member->declared->base->kind == type_kind::string)
      found.push_back({rule.owner, member});
  }
  return found;
}

object_finder::object_finder(const model& population) : population_(population) {
  const object_conventions& listed = published_conventions();
  std::vector<property> identifiers = resolve(listed.identifiers);
  const std::vector<property> unique = unique_strings();
  identifiers.insert(identifiers.end(), unique.begin(), unique.end());
  const std::vector<property> names = resolve(listed.names);
  const std::vector<property> owners = resolve(listed.owners);
  const std::vector<property> links = resolve(listed.links);
  for (const model::population& each : population.populations()) {
    const shape& type = *each.type;
    const auto applies = [&](const property& it) {
      return type.is(*it.of) && (it.stored == nullptr || type.slot_of(*it.stored) < type.slots);
    };
    const auto first_of = [&](const std::vector<property>& all) {
      const auto found = std::find_if(all.begin(), all.end(), applies);
      return found == all.end() ? nullptr : found->stored;
    };
    facts_.resize(std::max<std::size_t>(facts_.size(), type.id + 1));
    shape_facts& into = facts_[type.id];
    into.id = first_of(identifiers);
    into.name = first_of(names);
    into.is_owner = owners.empty() ? into.id != nullptr : std::ranges::any_of(owners, applies);
    for (const property& link : links)
      if (applies(link)) into.link_slots.push_back(type.slot_of(*link.stored));
  }
}

std::string object_finder::id_of(const row& instance) const { return text_in(instance, facts(instance).id); }

const row* object_finder::owner_of(const row& instance) const {
  if (facts(instance).is_owner) return &instance;
  if (facts(instance).link_slots.empty() && population_.users(instance).size() > widely_shared)
    return nullptr;
  absl::InlinedVector<const row*, most_visits> queue{&instance};
  const auto add = [&](std::span<const cell> neighbours) {
    for (const cell each : neighbours.first(std::min(neighbours.size(), most_neighbours)))
      if (each.is(cell_kind::reference) && queue.size() < most_visits && !contains(queue, each.target()))
        queue.push_back(each.target());
  };
  for (std::size_t i = 0; i < queue.size(); ++i) {  // Grows as it is read.
    const row& next = *queue[i];
    if (facts(next).is_owner) return &next;
    for (const std::uint32_t slot : facts(next).link_slots) {
      const cell& link = next.cells()[slot];
      add(link.is(cell_kind::list) ? std::span<const cell>(link.elements()) : std::span(&link, 1));
    }
    add(population_.users(next));
  }
  return nullptr;
}

known_object object_finder::describe(const row& owner) const {
  const shape_facts& known = facts(owner);
  return {owner.name, owner.type->name, text_in(owner, known.name),
          known.id != nullptr ? std::string(known.id->name.text) : "", id_of(owner)};
}

}  // namespace grp::express
