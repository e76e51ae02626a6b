#include "express/syntax/parser.hpp"

#include <fmt/core.h>

#include <charconv>

#include "express/syntax/code_parser.hpp"

namespace grp::express {
namespace {

using enum symbol;

std::optional<std::int64_t> literal_integer(const ast& tree) {
  if (tree.kind == op::negate) {
    const auto inner = literal_integer(tree[0]);
    return inner ? std::optional(-*inner) : std::nullopt;
  }
  std::int64_t number = 0;
  const std::string_view text = tree.word.text;
  if (tree.kind != op::integer_literal || std::from_chars(text.begin(), text.end(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

/// Parses declarations (ISO 10303-11, clauses 8, 9 and 11).
class parser {
 public:
  parser(std::string_view text, std::size_t file, declarations& into)
      : all_(into), tokens_(text, into.symbols), code_(tokens_, into.trees), file_(file) {}

  void parse() {
    do {
      try {
        parse_schema();
      } catch (text_fault& fault) {
        all_.loose_faults.push_back(all_.record(std::move(fault)));
        while (!tokens_.at_end() && !tokens_.at(kw_SCHEMA)) tokens_.take();
      }
    } while (!tokens_.at_end());
  }

 private:
  // -- recovery ---------------------------------------------------------------------------------

  bool at_declaration() const {
    for (const symbol word : {kw_ENTITY, kw_TYPE, kw_FUNCTION, kw_PROCEDURE, kw_RULE})
      if (tokens_.at(word)) return true;
    return tokens_.at(kw_SUBTYPE_CONSTRAINT) && tokens_.following().kind == token_kind::word;
  }

  bool at_boundary() const {
    return at_declaration() || tokens_.at_end() || tokens_.at(kw_END_SCHEMA) || tokens_.at(kw_SCHEMA);
  }

  /// Parses the rest of a declaration and its closing word. Returns its fault, if it has one.
  template <class Parse>
  const text_fault* until(symbol closing, Parse parse) {
    try {
      parse();
      tokens_.expect(closing);
    } catch (text_fault& fault) {
      while (!at_boundary() && !tokens_.at(closing)) tokens_.take();
      if (tokens_.accept(closing)) tokens_.accept(";");
      return all_.record(std::move(fault));
    }
    // The declaration is whole without its semicolon, so that fault disables nothing.
    if (!tokens_.accept(";")) all_.record({tokens_.previous_end(), "expected ';'"});
    return nullptr;
  }

  /// Parses `expression ;` into `target`, or leaves the fault there.
  void parse_expression_of(code& target) {
    const char* begin = tokens_.current().text.data();
    try {
      target.expression = code_.expression();
      target.text = {begin, tokens_.previous_end()};
      tokens_.expect(";");
    } catch (text_fault& fault) {
      target.fault = all_.record(std::move(fault));
      const auto at_closing = [&] {
        return tokens_.at(kw_END_ENTITY) || tokens_.at(kw_END_TYPE) || tokens_.at(kw_END_RULE) ||
               tokens_.at(kw_END_CONSTANT) || tokens_.at(kw_WHERE);
      };
      while (!at_boundary() && !at_closing() && !tokens_.accept(";")) tokens_.take();
    }
  }

  // -- shared pieces ----------------------------------------------------------------------------

  void declare(identifier name, declaration what) {
    if (scope_->names.emplace(name.id, what).second) return;
    all_.loose_faults.push_back(
        all_.record({name.text.data(), fmt::format("{} is declared twice", name.text)}));
  }

  code& new_code(identifier name) {
    code& fresh = all_.codes.emplace_back();
    fresh.id = static_cast<std::uint32_t>(all_.codes.size() - 1);
    fresh.name = name;
    fresh.names = scope_;
    fresh.self = self_;
    if (self_ != nullptr) fresh.owner = self_->name.text;
    return fresh;
  }

  type& new_type(type_kind kind, identifier name = {}) {
    type& fresh = all_.types.emplace_back();
    fresh.kind = kind;
    fresh.name = name;
    fresh.names = scope_;
    return fresh;
  }

  std::vector<identifier> names() {
    std::vector<identifier> list;
    do list.push_back(tokens_.expect_name());
    while (tokens_.accept(","));
    return list;
  }

  std::vector<identifier> names_in_parentheses() {
    tokens_.expect("(");
    std::vector<identifier> list = names();
    tokens_.expect(")");
    return list;
  }

  /// A rule without a label is named by its position.
  identifier label(std::size_t position) {
    if (!tokens_.at_name() || tokens_.following().text != ":")
      return {none, all_.trees.copy(std::to_string(position))};
    const identifier name = tokens_.expect_name();
    tokens_.take();
    return name;
  }

  std::vector<code*> where_clause(symbol closing) {
    std::vector<code*> rules;
    if (!tokens_.accept(kw_WHERE)) return rules;
    while (!tokens_.at(closing) && !at_boundary()) {
      const char* before = tokens_.current().text.data();
      parse_expression_of(*rules.emplace_back(&new_code(label(rules.size() + 1))));
      if (tokens_.current().text.data() == before) break;
    }
    return rules;
  }

  // -- schemas ----------------------------------------------------------------------------------

  void parse_schema() {
    tokens_.expect(kw_SCHEMA);
    const identifier name = tokens_.expect_name();
    schema_unit& unit = all_.units.emplace_back();
    unit.name = name;
    unit.file = file_;
    unit.names.unit = &unit;
    if (tokens_.current().kind == token_kind::literal) tokens_.take();
    if (!tokens_.accept(";")) all_.record({tokens_.previous_end(), "expected ';'"});
    while (!tokens_.at(kw_END_SCHEMA) && !tokens_.at_end() && !tokens_.at(kw_SCHEMA)) {
      scope_ = &unit.names;
      algorithm_ = nullptr;
      try {
        if (tokens_.at(kw_USE) || tokens_.at(kw_REFERENCE))
          unit.interfaces.push_back(parse_interface());
        else if (tokens_.accept(kw_CONSTANT))
          parse_constants();
        else
          parse_declaration();
      } catch (text_fault& fault) {
        all_.loose_faults.push_back(all_.record(std::move(fault)));
        while (!at_boundary()) tokens_.take();
      }
    }
    tokens_.expect(kw_END_SCHEMA);
    tokens_.expect(";");
  }

  interface parse_interface() {
    interface result;
    result.use = tokens_.take().word == kw_USE;
    tokens_.expect(kw_FROM);
    result.from = tokens_.expect_name();
    if (tokens_.accept("(")) {
      do {
        const identifier name = tokens_.expect_name();
        result.items.push_back({name, tokens_.accept(kw_AS) ? tokens_.expect_name() : name});
      } while (tokens_.accept(","));
      tokens_.expect(")");
    }
    tokens_.expect(";");
    return result;
  }

  void parse_constants() {
    self_ = nullptr;
    while (!tokens_.accept(kw_END_CONSTANT)) {
      code& constant = new_code(tokens_.expect_name());
      tokens_.expect(":");
      constant.result = parse_type();
      tokens_.expect(":=");
      parse_expression_of(constant);
      declare(constant.name, &constant);
    }
    tokens_.expect(";");
  }

  void parse_declaration() {
    if (!at_declaration()) tokens_.fail_expecting("a declaration");
    const code_parser::nesting level(code_);
    const symbol word = tokens_.take().word;
    const identifier name = tokens_.expect_name();
    self_ = nullptr;
    switch (word) {
      case kw_ENTITY: parse_entity(name); break;
      case kw_TYPE: parse_defined_type(name); break;
      case kw_FUNCTION: parse_algorithm(name, algorithm_kind::function, kw_END_FUNCTION); break;
      case kw_PROCEDURE: parse_algorithm(name, algorithm_kind::procedure, kw_END_PROCEDURE); break;
      case kw_RULE: parse_algorithm(name, algorithm_kind::rule, kw_END_RULE); break;
      default: parse_subtype_constraint(name);
    }
    self_ = nullptr;
  }

  // -- types ------------------------------------------------------------------------------------

  bound parse_bound() {
    const token first = tokens_.current();
    const ast* tree = code_.simple_expression();
    if (tree->kind == op::unset_literal) return {};
    if (const auto number = literal_integer(*tree)) return {number};
    code& computed = new_code({none, first.text});
    computed.expression = tree;
    computed.text = {first.text.data(), tokens_.previous_end()};
    // Inside an algorithm a bound may use its variables, so it is compiled with it.
    if (algorithm_ != nullptr) computed.body = algorithm_;
    return {std::nullopt, &computed};
  }

  const type* parse_aggregate_type(type_kind kind) {
    type& result = new_type(kind);
    result.element = all_.simple(type_kind::generic);  // What stays if a fault ends this early.
    if (kind == type_kind::aggregate && tokens_.accept(":")) tokens_.expect_name();
    if (tokens_.accept("[")) {
      result.low = parse_bound();
      tokens_.expect(":");
      result.high = parse_bound();
      tokens_.expect("]");
    }
    tokens_.expect(kw_OF);
    result.optional_elements = tokens_.accept(kw_OPTIONAL);
    result.unique_elements = tokens_.accept(kw_UNIQUE) || kind == type_kind::set;
    result.element = parse_type();
    return &result;
  }

  const type* parse_sized_type(type_kind kind) {
    if (!tokens_.accept("(")) return all_.simple(kind);
    type& result = new_type(kind);
    result.high = parse_bound();
    tokens_.expect(")");
    result.fixed_width = tokens_.accept(kw_FIXED);
    return &result;
  }

  const type* parse_type() {
    const code_parser::nesting level(code_);
    if (tokens_.accept(kw_GENERIC) || tokens_.accept(kw_GENERIC_ENTITY)) {
      if (tokens_.accept(":")) tokens_.expect_name();
      return all_.simple(type_kind::generic);
    }
    if (tokens_.at_name()) return &new_type(type_kind::named, tokens_.expect_name());
    if (tokens_.accept(kw_INTEGER)) return all_.simple(type_kind::integer);
    if (tokens_.accept(kw_NUMBER)) return all_.simple(type_kind::number);
    if (tokens_.accept(kw_BOOLEAN)) return all_.simple(type_kind::boolean);
    if (tokens_.accept(kw_LOGICAL)) return all_.simple(type_kind::logical);
    if (tokens_.accept(kw_REAL)) return parse_sized_type(type_kind::real);
    if (tokens_.accept(kw_STRING)) return parse_sized_type(type_kind::string);
    if (tokens_.accept(kw_BINARY)) return parse_sized_type(type_kind::binary);
    if (tokens_.accept(kw_SET)) return parse_aggregate_type(type_kind::set);
    if (tokens_.accept(kw_LIST)) return parse_aggregate_type(type_kind::list);
    if (tokens_.accept(kw_BAG)) return parse_aggregate_type(type_kind::bag);
    if (tokens_.accept(kw_ARRAY)) return parse_aggregate_type(type_kind::array);
    if (tokens_.accept(kw_AGGREGATE)) return parse_aggregate_type(type_kind::aggregate);
    tokens_.fail_expecting("a type");
  }

  const type* parse_underlying_type(identifier name) {
    const bool extensible = tokens_.following().kind == token_kind::word && tokens_.accept(kw_EXTENSIBLE);
    if (extensible) tokens_.accept(kw_GENERIC_ENTITY);
    if (!tokens_.at(kw_SELECT) && !tokens_.at(kw_ENUMERATION)) {
      if (extensible) tokens_.fail_expecting("SELECT or ENUMERATION");
      return parse_type();
    }
    const bool select = tokens_.take().word == kw_SELECT;
    type& result = new_type(select ? type_kind::select : type_kind::enumeration, name);
    result.extensible = extensible;
    if (tokens_.accept(kw_BASED_ON)) {
      result.based_on = tokens_.expect_name();
      if (tokens_.accept(kw_WITH)) result.listed = names_in_parentheses();
    } else if (!extensible || !tokens_.at(";")) {
      if (!select) tokens_.expect(kw_OF);
      result.listed = names_in_parentheses();
    }
    return &result;
  }

  void parse_defined_type(identifier name) {
    type& defined = new_type(type_kind::defined, name);
    declare(name, &defined);
    defined.fault = until(kw_END_TYPE, [&] {
      tokens_.expect("=");
      defined.element = parse_underlying_type(name);
      tokens_.expect(";");
      self_ = &defined;
      defined.rules = where_clause(kw_END_TYPE);
    });
    if (defined.fault != nullptr) defined.kind = type_kind::broken;
  }

  // -- entities ---------------------------------------------------------------------------------

  attribute& parse_attribute_name(entity& owner, attribute_kind kind) {
    attribute result;
    result.kind = kind;
    result.owner = &owner;
    if (tokens_.accept(kw_SELF)) {
      tokens_.expect("\\");
      result.redeclares_in = tokens_.expect_name();
      tokens_.expect(".");
      result.redeclares = tokens_.expect_name();
      result.name = tokens_.accept(kw_RENAMED) ? tokens_.expect_name() : result.redeclares;
    } else {
      result.name = tokens_.expect_name();
    }
    attribute& stored = all_.attributes.emplace_back(result);
    stored.original = &stored;
    stored.declared = all_.simple(type_kind::generic);
    return *owner.attributes.emplace_back(&stored);
  }

  void parse_stored_attributes(entity& owner) {
    const std::size_t first = owner.attributes.size();
    const char* begin = tokens_.current().text.data();
    do parse_attribute_name(owner, attribute_kind::stored);
    while (tokens_.accept(","));
    tokens_.expect(":");
    const bool optional = tokens_.accept(kw_OPTIONAL);
    const type* declared = parse_type();
    for (attribute* each : std::span(owner.attributes).subspan(first)) {
      each->optional = optional;
      each->declared = declared;
      each->text = {begin, tokens_.previous_end()};
    }
    tokens_.expect(";");
  }

  void parse_derived_attribute(entity& owner) {
    attribute& derived = parse_attribute_name(owner, attribute_kind::derived);
    derived.derivation = &new_code(derived.name);
    tokens_.expect(":");
    derived.derivation->result = derived.declared = parse_type();
    tokens_.expect(":=");
    parse_expression_of(*derived.derivation);
  }

  void parse_inverse_attribute(entity& owner) {
    const char* begin = tokens_.current().text.data();
    attribute& inverse = parse_attribute_name(owner, attribute_kind::inverse);
    tokens_.expect(":");
    inverse.declared = parse_type();
    tokens_.expect(kw_FOR);
    inverse.for_attribute = tokens_.expect_name();
    if (tokens_.accept(".")) inverse.for_entity = std::exchange(inverse.for_attribute, tokens_.expect_name());
    inverse.text = {begin, tokens_.previous_end()};
    tokens_.expect(";");
  }

  void parse_unique_rule(entity& owner) {
    const identifier name = label(owner.unique_rules.size() + 1);
    const char* begin = tokens_.current().text.data();
    std::vector<const ast*> members;
    do members.push_back(code_.simple_expression());
    while (tokens_.accept(","));
    code& key = new_code(name);
    const auto operands = all_.trees.copy(std::span<const ast* const>(members));
    key.expression = all_.trees.make(ast{op::aggregate, 0, members[0]->word, operands});
    key.text = {begin, tokens_.previous_end()};
    tokens_.expect(";");
    owner.unique_rules.push_back(&all_.unique_rules.emplace_back(unique_rule{&owner, &key}));
  }

  void parse_entity_head(entity& declared) {
    subtype_constraint own{{}, declared.name, scope_, tokens_.accept(kw_ABSTRACT), {}, nullptr};
    if (tokens_.accept(kw_SUPERTYPE) && (!own.abstract || tokens_.at(kw_OF))) {
      tokens_.expect(kw_OF);
      tokens_.expect("(");
      own.expression = code_.supertype_expression();
      tokens_.expect(")");
    }
    if (own.abstract || own.expression != nullptr) all_.constraints.push_back(own);
    if (tokens_.accept(kw_SUBTYPE)) {
      tokens_.expect(kw_OF);
      declared.subtype_of = names_in_parentheses();
    }
    tokens_.expect(";");
  }

  void parse_entity(identifier name) {
    entity& declared = all_.entities.emplace_back();
    declared.id = static_cast<std::uint32_t>(all_.entities.size() - 1);
    declared.name = name;
    declared.names = scope_;
    self_ = declared.as_type = &new_type(type_kind::entity, name);
    declared.as_type->of_entity = &declared;
    declare(name, &declared);
    declared.fault = until(kw_END_ENTITY, [&] {
      parse_entity_head(declared);
      while (tokens_.at_name()) parse_stored_attributes(declared);
      if (tokens_.accept(kw_DERIVE))
        while (tokens_.at_name()) parse_derived_attribute(declared);
      if (tokens_.accept(kw_INVERSE))
        while (tokens_.at_name()) parse_inverse_attribute(declared);
      if (tokens_.accept(kw_UNIQUE))
        while (tokens_.at_name()) parse_unique_rule(declared);
      declared.rules = where_clause(kw_END_ENTITY);
    });
  }

  void parse_subtype_constraint(identifier name) {
    const text_fault* fault = until(kw_END_SUBTYPE_CONSTRAINT, [&] {
      tokens_.expect(kw_FOR);
      subtype_constraint result{name, tokens_.expect_name(), scope_, false, {}, nullptr};
      tokens_.expect(";");
      if (tokens_.accept(kw_ABSTRACT)) {
        result.abstract = true;
        tokens_.expect(kw_SUPERTYPE);
        tokens_.expect(";");
      }
      if (tokens_.accept(kw_TOTAL_OVER)) {
        result.total_over = names_in_parentheses();
        tokens_.expect(";");
      }
      if (!tokens_.at(kw_END_SUBTYPE_CONSTRAINT)) {
        result.expression = code_.supertype_expression();
        tokens_.expect(";");
      }
      all_.constraints.push_back(result);
    });
    if (fault != nullptr) all_.loose_faults.push_back(fault);
  }

  // -- algorithms -------------------------------------------------------------------------------

  void parse_variables(std::vector<variable>& into, bool by_reference) {
    const std::vector<identifier> declared_names = names();
    tokens_.expect(":");
    const type* declared = parse_type();
    const ast* initial = tokens_.accept(":=") ? code_.expression() : nullptr;
    for (const identifier& name : declared_names) into.push_back({name, declared, initial, by_reference});
  }

  void parse_algorithm_head(algorithm& declared) {
    if (declared.kind == algorithm_kind::rule) {
      tokens_.expect(kw_FOR);
      declared.for_entities = names_in_parentheses();
    } else if (tokens_.accept("(") && !tokens_.accept(")")) {
      do parse_variables(declared.parameters, tokens_.accept(kw_VAR));
      while (tokens_.accept(";"));
      tokens_.expect(")");
    }
    if (declared.kind == algorithm_kind::function) {
      tokens_.expect(":");
      declared.compiled->result = parse_type();
    }
    tokens_.expect(";");
  }

  void parse_local_block(algorithm& declared, symbol opening, symbol closing) {
    if (!tokens_.accept(opening)) return;
    while (!tokens_.accept(closing)) {
      parse_variables(declared.locals, false);
      tokens_.expect(";");
    }
    tokens_.expect(";");
  }

  void parse_algorithm(identifier name, algorithm_kind kind, symbol closing) {
    algorithm& declared = all_.algorithms.emplace_back();
    declared.kind = kind;
    declared.parent = algorithm_;
    declared.names.parent = scope_;
    declared.names.unit = scope_->unit;
    declare(name, &declared);
    scope* const outer = std::exchange(scope_, &declared.names);
    algorithm_ = &declared;
    declared.compiled = &new_code(name);
    declared.compiled->body = &declared;
    declared.compiled->fault = until(closing, [&] {
      parse_algorithm_head(declared);
      while (at_declaration()) parse_declaration();
      parse_local_block(declared, kw_CONSTANT, kw_END_CONSTANT);
      parse_local_block(declared, kw_LOCAL, kw_END_LOCAL);
      declared.statements = code_.statements();
      if (kind == algorithm_kind::rule) declared.clauses = where_clause(closing);
    });
    for (code* clause : declared.clauses) {
      clause->owner = name.text;
      clause->body = &declared;
    }
    scope_ = outer;
    algorithm_ = declared.parent;
  }

  declarations& all_;
  lexer tokens_;
  code_parser code_;
  std::size_t file_;
  scope* scope_ = nullptr;
  const algorithm* algorithm_ = nullptr;
  const type* self_ = nullptr;  ///< The type of SELF in the code being parsed.
};

}  // namespace

void parse_schemas(std::string_view text, std::size_t file, declarations& into) {
  parser(text, file, into).parse();
}

}  // namespace grp::express
