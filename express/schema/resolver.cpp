#include "express/schema/resolver.hpp"

#include <grp/express/source.hpp>

#include <fmt/core.h>

#include "express/support/contains.hpp"

namespace grp::express {
namespace {

constexpr std::size_t max_supertypes = 500;
constexpr std::size_t max_attributes = 32'000;
constexpr std::size_t max_types = 65'000;

template <class T>
void add_once(std::vector<T>& list, const T& item) {
  if (!contains(list, item)) list.push_back(item);
}

/// Declarations point at each other as const, for their readers. Only this stage completes them.
template <class T>
T& unfinished(const T* part) {
  return *const_cast<T*>(part);
}

class resolver {
 public:
  explicit resolver(declarations& all) : all_(all) {}

  void run() {
    bind_type_names();
    for (type& each : all_.types) find_base(each);
    complete_selects_and_enumerations();
    mark_types_with_rules();
    for (entity& each : all_.entities) find_ancestry(each, 0);
    for (const entity* each : supertypes_first_)
      for (attribute* member : each->attributes) find_original(*member);
    for (attribute& each : all_.attributes)
      if (each.kind == attribute_kind::inverse) bind_inverse(each);
    for (const subtype_constraint& each : all_.constraints) attach(each);
    number();
  }

 private:
  const text_fault* fault(identifier at, std::string_view problem) {
    return all_.record({at.text.data(), fmt::format("{} {}", at.text, problem)});
  }

  // -- types ------------------------------------------------------------------------------------

  void bind(const type*& reference) {
    if (reference == nullptr || reference->kind != type_kind::named) return;
    if (const type* found = as_type(reference->names->find(reference->name.id))) {
      reference = found;
      return;
    }
    unfinished(reference).kind = type_kind::broken;
    unfinished(reference).fault = fault(reference->name, "is not a known type or entity");
  }

  void bind_type_names() {
    for (type& each : all_.types) bind(each.element);
    for (attribute& each : all_.attributes) bind(each.declared);
    for (code& each : all_.codes) bind(each.result);
    for (algorithm& each : all_.algorithms) {
      for (variable& parameter : each.parameters) bind(parameter.declared);
      for (variable& local : each.locals) bind(local.declared);
    }
  }

  void find_base(type& start) {
    std::size_t depth = 0;
    while (start.base->kind == type_kind::defined && depth++ < max_supertypes)
      start.base = start.base->element;
    if (start.base->kind != type_kind::defined) return;
    start.kind = type_kind::broken;
    start.fault = fault(start.name, "is defined in terms of itself");
    start.base = &start;
    start.element = nullptr;
  }

  void add_listed(type& to, const type& from) {
    for (const identifier& name : from.listed) {
      if (from.kind == type_kind::enumeration)
        to.items.push_back(name.id);
      else if (const type* member = as_type(from.names->find(name.id)))
        to.members.push_back(member);
      else if (&to == &from)
        to.fault = fault(name, "is not a known type or entity");
    }
  }

  /// The types that `extension` is based on, the most basic first.
  std::vector<const type*> bases_of(type& extension) {
    std::vector<const type*> chain;
    for (const type* level = &extension; level->based_on && chain.size() < max_supertypes;) {
      const type* named = level->names->find<type>(level->based_on.id);
      if (named == nullptr || named->base->kind != extension.kind || named->base == &extension) {
        if (level == &extension)
          extension.fault = fault(level->based_on, "is not a type that this can extend");
        break;
      }
      level = named->base;
      chain.insert(chain.begin(), level);
    }
    return chain;
  }

  /// A type holds its bases' own items, its own, and those of its extensions (8.4.1, 8.4.2).
  void complete_selects_and_enumerations() {
    std::vector<std::pair<type*, const type*>> extensions;
    for (type& each : all_.types) {
      if (each.kind != type_kind::select && each.kind != type_kind::enumeration) continue;
      for (const type* base : bases_of(each)) {
        add_listed(each, *base);
        extensions.emplace_back(&unfinished(base), &each);
      }
      add_listed(each, each);
    }
    for (const auto& [base, extension] : extensions) add_listed(*base, *extension);
    for (type& each : all_.types) {
      if (each.kind != type_kind::defined) continue;
      for (const type* member : each.element->members) unfinished(member).selected_by.push_back(&each);
      const bool renames = each.base->kind == type_kind::select || each.base->kind == type_kind::entity;
      if (renames && each.element->kind != type_kind::select)
        unfinished(each.element).selected_by.push_back(&each);
    }
    for (type& each : all_.types)
      if (each.kind == type_kind::defined && each.base->kind != type_kind::select)
        each.belongs_to = types_holding({&each});
  }

  void mark_types_with_rules() {
    const auto marked = [](const type* inner) { return inner != nullptr && inner->has_rules; };
    const auto constrains = [](const type* member) {
      if (member->base->kind != type_kind::select && member->base->kind != type_kind::entity) return false;
      while (member->kind == type_kind::defined && member->rules.empty()) member = member->element;
      return !member->rules.empty() || member->has_select_rules;
    };
    std::vector<type*> composite;
    for (type& each : all_.types)
      if (each.element != nullptr || !each.members.empty()) composite.push_back(&each);
    for (bool changed = true; changed;) {
      changed = false;
      for (type* next : composite) {
        type& each = *next;
        if (!each.has_select_rules && std::ranges::any_of(each.members, constrains))
          changed = each.has_select_rules = true;
        if (each.has_rules) continue;
        each.has_rules =
            !each.rules.empty() || marked(each.element) || std::ranges::any_of(each.members, marked);
        changed |= each.has_rules;
      }
    }
  }

  // -- entities ---------------------------------------------------------------------------------

  void find_ancestry(entity& child, std::size_t depth) {
    if (!visited_.insert(&child).second) return;
    for (const identifier& name : child.subtype_of) {
      auto* parent = child.names->find<entity>(name.id);
      if (parent != nullptr && depth < max_supertypes) find_ancestry(*parent, depth + 1);
      if (parent == nullptr) {
        child.fault = fault(name, "is not a known entity");
      } else if (parent->ancestry.empty() ||
                 parent->ancestry.size() + child.ancestry.size() > max_supertypes) {
        child.fault = fault(name, fmt::format("is its own supertype, or has over {}", max_supertypes));
      } else {
        child.supertypes.push_back(parent);
        for (const entity* ancestor : parent->ancestry) add_once(child.ancestry, ancestor);
        if (child.fault == nullptr) child.fault = parent->fault;
      }
    }
    child.ancestry.push_back(&child);
    supertypes_first_.push_back(&child);
  }

  /// A supertype need not be visible by name in the subtype's schema.
  static const entity* find_ancestor(const entity& child, identifier name) {
    const entity* visible = child.names->find<entity>(name.id);
    for (const entity* ancestor : child.ancestry)
      if (ancestor != &child && (ancestor == visible || ancestor->name.id == name.id)) return ancestor;
    return nullptr;
  }

  void find_original(attribute& member) {
    if (!member.redeclares) return;
    const entity* ancestor = find_ancestor(*member.owner, member.redeclares_in);
    const attribute* inherited = ancestor != nullptr ? ancestor->find(member.redeclares.id) : nullptr;
    if (inherited != nullptr) {
      member.original = inherited->original;
      unfinished(member.original).redeclared = true;
    } else if (member.owner->fault == nullptr) {
      member.fault = ancestor == nullptr ? fault(member.redeclares_in, "is not a supertype of this entity")
                                         : fault(member.redeclares, "is not an attribute of that supertype");
    }
  }

  void bind_inverse(attribute& inverse) {
    const type* declared = inverse.declared->base;
    const type* users = declared->is_aggregate() ? declared->element->base : declared;
    inverse.user = users->of_entity;
    const entity* holder =
        inverse.for_entity ? inverse.owner->names->find<entity>(inverse.for_entity.id) : inverse.user;
    const attribute* role = holder != nullptr ? holder->find(inverse.for_attribute.id) : nullptr;
    if (inverse.user != nullptr && role != nullptr && role->original->kind == attribute_kind::stored)
      inverse.role = role->original;
    else if (!inverse.for_attribute)  // A syntax fault has ended the entity before it.
      inverse.fault = inverse.owner->fault;
    else if (users->fault != nullptr || (holder != nullptr && holder->fault != nullptr))
      inverse.fault = users->fault != nullptr ? users->fault : holder->fault;
    else
      inverse.fault =
          fault(inverse.for_attribute, "is not an explicit attribute of the entity that should refer here");
  }

  /// A subtype that is not known has no instances, so the constraint still holds without it.
  void check_subtype_names(const ast& tree, const scope& names) {
    if (tree.kind == op::name && names.find<entity>(tree.word.id) == nullptr)
      fault(tree.word, "is not a known entity");
    for (const ast* operand : tree.operands) check_subtype_names(*operand, names);
  }

  void attach(const subtype_constraint& constraint) {
    if (constraint.expression != nullptr) check_subtype_names(*constraint.expression, *constraint.names);
    for (const identifier& name : constraint.total_over)
      if (constraint.names->find<entity>(name.id) == nullptr) fault(name, "is not a known entity");
    if (auto* supertype = constraint.names->find<entity>(constraint.supertype.id))
      supertype->constraints.push_back(&constraint);
    else
      all_.loose_faults.push_back(fault(constraint.supertype, "is not a known entity"));
  }

  void number() {
    std::size_t tags = 0;
    for (type& each : all_.types)
      if (each.kind != type_kind::named) each.tag = static_cast<type_tag>(tags++);
    if (tags > max_types || all_.attributes.size() > max_attributes)
      throw input_error(fmt::format("the schema is past the limit of {} types or {} attributes", max_types,
                                    max_attributes));
    attribute_key key = 0;
    for (attribute& each : all_.attributes) each.key = key++;
    for (attribute& each : all_.attributes) each.key = each.original->key;
  }

  declarations& all_;
  absl::flat_hash_set<const entity*> visited_;
  std::vector<const entity*> supertypes_first_;
};

}  // namespace

void resolve(declarations& all) { resolver(all).run(); }

std::vector<const type*> types_holding(std::vector<const type*> start) {
  for (std::size_t i = 0; i < start.size(); ++i)
    if (start[i]->kind == type_kind::defined && start[i]->element->kind == type_kind::defined)
      add_once(start, start[i]->element);
  for (std::size_t i = 0; i < start.size(); ++i)
    for (const type* select : start[i]->selected_by) add_once(start, select);
  return start;
}

}  // namespace grp::express
