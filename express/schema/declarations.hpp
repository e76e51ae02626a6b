#pragma once

// What a schema declares. The parser fills in what is written, and the resolver the rest; after
// that, nothing here changes.

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "express/support/contains.hpp"
#include "express/syntax/ast.hpp"

namespace grp::express {

struct algorithm;
struct attribute;
struct code;
struct entity;
struct schema_unit;
struct type;

/// A constant is the `code` of its value.
using declaration = std::variant<std::monostate, entity*, type*, algorithm*, code*>;

struct scope {
  const scope* parent = nullptr;
  schema_unit* unit = nullptr;
  absl::flat_hash_map<symbol, declaration> names;

  declaration find(symbol name) const {
    for (const scope* level = this; level != nullptr; level = level->parent)
      if (const auto found = level->names.find(name); found != level->names.end()) return found->second;
    return {};
  }

  template <class T>
  T* find(symbol name) const {
    const declaration found = find(name);
    return std::holds_alternative<T*>(found) ? std::get<T*>(found) : nullptr;
  }
};

/// Anything that is compiled by itself: a WHERE rule, a derived attribute, a constant, a bound, or
/// an algorithm.
struct code {
  std::uint32_t id = 0;
  identifier name;
  std::string_view owner;  ///< The entity, type or rule that declares it, if any.
  std::string_view text;   ///< The expression as written.
  const scope* names = nullptr;
  const type* self = nullptr;
  const type* result = nullptr;
  const ast* expression = nullptr;
  const algorithm* body = nullptr;
  const text_fault* fault = nullptr;
};

/// A bound or a width. With neither member it is `?`, or absent.
struct bound {
  std::optional<std::int64_t> fixed;
  code* computed = nullptr;

  bool open() const { return !fixed && computed == nullptr; }
};

enum class type_kind : std::uint8_t {
  generic,
  integer,
  real,
  number,
  boolean,
  logical,
  string,
  binary,
  array,
  list,
  bag,
  set,
  aggregate,
  entity,
  defined,
  select,
  enumeration,
  named,   ///< Not resolved yet.
  broken,  ///< See `fault`.
};

/// Numbers a type, so that a value can carry it. Tag 0 is GENERIC.
using type_tag = std::uint16_t;

struct type {
  type_kind kind = type_kind::generic;
  type_tag tag = 0;
  bool fixed_width = false;
  bool unique_elements = false;
  bool optional_elements = false;
  bool extensible = false;
  bool has_rules = false;         ///< Whether a WHERE rule applies to it or to anything inside it.
  bool has_select_rules = false;  ///< Of a select: whether a member that is no value's own type has one.
  identifier name;
  const scope* names = nullptr;
  const type* base = this;        ///< What lies under all defined types.
  const type* element = nullptr;  ///< Of an aggregate; for a defined type, the underlying type.
  const entity* of_entity = nullptr;
  bound low, high;  ///< `high` is also the width of a string or binary.
  std::vector<code*> rules;
  identifier based_on;
  std::vector<identifier> listed;        ///< The items of a select or enumeration, as written.
  std::vector<const type*> members;      ///< Of a select, extensions included.
  std::vector<symbol> items;             ///< Of an enumeration, extensions included.
  std::vector<const type*> selected_by;  ///< The defined types that name it as a member or rename it.
  std::vector<const type*> belongs_to;   ///< Of a defined type: every named type that holds its values.
  const text_fault* fault = nullptr;

  bool is_aggregate() const { return kind >= type_kind::array && kind <= type_kind::aggregate; }
};

enum class attribute_kind : std::uint8_t { stored, derived, inverse };

/// Numbers an attribute or an attribute name, for shape::find.
using attribute_key = std::uint32_t;

struct attribute {
  attribute_kind kind = attribute_kind::stored;
  bool optional = false;
  bool redeclared = false;  ///< Whether any subtype redeclares it.
  attribute_key key = 0;    ///< Shared with its redeclarations.
  identifier name;
  std::string_view text;  ///< The declaration as written, unless it is derived.
  const entity* owner = nullptr;
  const type* declared = nullptr;
  identifier redeclares_in, redeclares;  ///< `SELF\redeclares_in.redeclares`
  const attribute* original = this;
  code* derivation = nullptr;
  identifier for_entity, for_attribute;
  const entity* user = nullptr;     ///< Of an inverse: who refers, and
  const attribute* role = nullptr;  ///< through which original attribute.
  const text_fault* fault = nullptr;

  /// Whether it has a place of its own in a record.
  bool has_slot() const { return kind == attribute_kind::stored && !redeclares; }
};

struct unique_rule {
  const entity* owner = nullptr;
  code* key = nullptr;  ///< Gives the list of its attributes' values.
};

/// A SUPERTYPE clause or a SUBTYPE_CONSTRAINT.
struct subtype_constraint {
  identifier name;
  identifier supertype;
  const scope* names = nullptr;
  bool abstract = false;
  std::vector<identifier> total_over;
  const ast* expression = nullptr;
};

struct entity {
  std::uint32_t id = 0;
  identifier name;
  const scope* names = nullptr;
  type* as_type = nullptr;
  std::vector<identifier> subtype_of;
  std::vector<const entity*> supertypes;
  std::vector<const entity*> ancestry;  ///< Supertypes in Part 21 order, each once, then itself.
  std::vector<attribute*> attributes;
  std::vector<code*> rules;
  std::vector<const unique_rule*> unique_rules;
  std::vector<const subtype_constraint*> constraints;
  const text_fault* fault = nullptr;  ///< Its layout is unknown.

  bool is_a(const entity& other) const { return contains(ancestry, &other); }

  /// Its own or inherited attribute of that name, as last redeclared.
  const attribute* find(symbol wanted) const {
    for (auto level = ancestry.rbegin(); level != ancestry.rend(); ++level)
      for (const attribute* candidate : (*level)->attributes)
        if (candidate->name.id == wanted) return candidate;
    return nullptr;
  }

  /// The attributes that its part of an instance holds.
  std::vector<const attribute*> own_stored() const {
    std::vector<const attribute*> result;
    for (const attribute* candidate : attributes)
      if (candidate->has_slot()) result.push_back(candidate);
    return result;
  }
};

/// The type that an entity or a defined type stands for, or else null.
inline const type* as_type(const declaration& found) {
  if (const auto* named = std::get_if<entity*>(&found)) return (*named)->as_type;
  return std::holds_alternative<type*>(found) ? std::get<type*>(found) : nullptr;
}

struct variable {
  identifier name;
  const type* declared = nullptr;
  const ast* initial = nullptr;
  bool by_reference = false;
};

enum class algorithm_kind : std::uint8_t { function, procedure, rule };

struct algorithm {
  algorithm_kind kind = algorithm_kind::function;
  code* compiled = nullptr;
  scope names;
  const algorithm* parent = nullptr;
  std::vector<variable> parameters;
  std::vector<variable> locals;  ///< Local constants too.
  const ast* statements = nullptr;
  std::vector<identifier> for_entities;
  std::vector<code*> clauses;  ///< A rule's WHERE clauses, which are compiled with it.
};

/// A USE or REFERENCE specification.
struct interface {
  struct item {
    identifier name, alias;
  };
  bool use = false;
  identifier from;
  std::vector<item> items;  ///< Empty for the whole schema.
};

struct schema_unit {
  identifier name;
  std::size_t file = 0;
  scope names;
  std::vector<interface> interfaces;
  absl::flat_hash_set<symbol> referenced;  ///< Visible here, but not passed on to other schemas.
};

/// Owns the declarations of all schemas that are compiled together.
struct declarations {
  symbol_table symbols;
  arena trees;
  std::deque<schema_unit> units;
  std::deque<entity> entities;
  std::deque<type> types;
  std::deque<attribute> attributes;
  std::deque<algorithm> algorithms;
  std::deque<code> codes;
  std::deque<unique_rule> unique_rules;
  std::deque<subtype_constraint> constraints;
  std::deque<text_fault> faults;
  /// Faults that no rule answers for, so that something unknown may go unchecked.
  std::vector<const text_fault*> loose_faults;

  declarations() {
    for (int kind = 0; kind <= static_cast<int>(type_kind::binary); ++kind)
      types.emplace_back().kind = static_cast<type_kind>(kind);
  }

  const type* simple(type_kind kind) const { return &types[static_cast<std::size_t>(kind)]; }
  const text_fault* record(text_fault fault) { return &faults.emplace_back(std::move(fault)); }
};

}  // namespace grp::express
