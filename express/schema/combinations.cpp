#include "express/schema/combinations.hpp"

#include <fmt/core.h>

#include <set>

namespace grp::express {
namespace {

/// How the subtypes that are present fit a supertype expression.
struct fit {
  enum quality { whole, incomplete, conflicting };  ///< `incomplete`: an AND lacks a partner.
  quality state = whole;
  std::set<std::string_view> present;
};

fit match(const ast& tree, const scope& names, const shape& combination) {
  fit result;
  if (tree.kind == op::name) {
    const entity* subtype = names.find<entity>(tree.word.id);
    if (subtype != nullptr && combination.is(*subtype)) result.present.insert(subtype->name.text);
    return result;
  }
  std::vector<fit> parts;
  std::set<std::string_view> in_whole_parts;
  for (const ast* operand : tree.operands) {
    const fit& part = parts.emplace_back(match(*operand, names, combination));
    result.present.insert(part.present.begin(), part.present.end());
    if (part.state == fit::whole) in_whole_parts.insert(part.present.begin(), part.present.end());
  }
  if (result.present.empty()) return result;
  if (tree.kind == op::one_of) {
    result.state = fit::conflicting;
    for (const fit& part : parts)
      if (part.present == result.present) result.state = std::min(result.state, part.state);
    return result;
  }
  for (const fit& part : parts) {
    if (part.state == fit::conflicting) return part;
    if (tree.kind == op::logical_and && (part.present.empty() || part.state != fit::whole))
      result.state = fit::incomplete;
  }
  if (in_whole_parts != result.present) result.state = fit::incomplete;
  return result;
}

std::string why_broken(const subtype_constraint& constraint, const entity& supertype,
                       const shape& combination) {
  const std::string_view name = supertype.name.text;
  const auto below = [&](const entity* other) { return other != &supertype && other->is_a(supertype); };
  if (constraint.abstract && std::ranges::none_of(combination.entities, below))
    return fmt::format("{} is abstract: only its subtypes have instances", name);

  const std::string source = constraint.name ? fmt::format("subtype constraint {}", constraint.name.text)
                                             : fmt::format("the SUPERTYPE clause of {}", name);
  const auto present = [&](const identifier& listed) {
    const entity* subtype = constraint.names->find<entity>(listed.id);
    return subtype != nullptr && combination.is(*subtype);
  };
  if (!constraint.total_over.empty() && std::ranges::none_of(constraint.total_over, present))
    return fmt::format("every {} must be one of the TOTAL_OVER subtypes of {}", name, source);

  if (constraint.expression == nullptr) return {};
  const fit found = match(*constraint.expression, *constraint.names, combination);
  if (found.state == fit::whole) return {};
  std::string subtypes;
  for (const std::string_view each : found.present)
    subtypes.append(subtypes.empty() ? "" : " with ").append(each);
  return found.state == fit::conflicting
             ? fmt::format("{} does not allow {}", source, subtypes)
             : fmt::format("{} allows {} only together with another subtype (AND)", source, subtypes);
}

/// A leaf that no chain of shared supertypes links to the first one.
const entity* unrelated_leaf(std::vector<const entity*> leaves) {
  if (leaves.empty()) return nullptr;
  absl::flat_hash_set<const entity*> linked{leaves.front()};
  const auto link = [&](const entity* leaf) {
    const auto known = [&](const entity* ancestor) { return linked.contains(ancestor); };
    if (std::ranges::none_of(leaf->ancestry, known)) return false;
    linked.insert(leaf->ancestry.begin(), leaf->ancestry.end());
    return true;
  };
  for (std::size_t removed = 1; removed > 0;) removed = std::erase_if(leaves, link);
  return leaves.empty() ? nullptr : leaves.front();
}

}  // namespace

std::string why_illegal(const shape& combination, const std::vector<const entity*>& leaves) {
  if (const entity* stranger = unrelated_leaf(leaves))
    return fmt::format("{} and {} share no supertype", leaves.front()->name.text, stranger->name.text);
  for (auto part = combination.entities.rbegin(); part != combination.entities.rend(); ++part)
    for (const subtype_constraint* constraint : (*part)->constraints)
      if (std::string reason = why_broken(*constraint, **part, combination); !reason.empty()) return reason;
  return {};
}

}  // namespace grp::express
