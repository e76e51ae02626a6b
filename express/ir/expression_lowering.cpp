#include "express/ir/expression_lowering.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <numbers>

#include "express/eval/builtins.hpp"
#include "express/eval/machine.hpp"
#include "express/ir/lower.hpp"
#include "express/ir/walk.hpp"
#include "express/support/contains.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

const type* element_type(const type* aggregate) {
  return aggregate != nullptr && aggregate->base->is_aggregate() ? aggregate->base->element : nullptr;
}

/// How many levels of aggregate a type has.
int depth_of(const type* declared) {
  int depth = 0;
  while ((declared = element_type(declared)) != nullptr && depth < 64) ++depth;
  return depth;
}

int depth_of(const node& operand) {
  if (operand.kind != op::aggregate || operand.operands.empty()) return depth_of(operand.static_type);
  return 1 + depth_of(operand[0].kind == op::repetition ? operand[0][0] : operand[0]);
}

/// Whether `item` is declared as one element of `whole`, though it may be an aggregate itself.
bool is_element_of(const node& item, const node& whole) {
  const type* element = element_type(whole.static_type);
  if (element == nullptr) return false;
  if (element->kind == type_kind::generic) return item.kind == op::index && item.static_type == element;
  return depth_of(element) > 0 && depth_of(item) == depth_of(element) &&
         (item.kind != op::aggregate || item[0].static_type != nullptr || item[0].kind == op::constant);
}

/// The kind of aggregate that an expression has for certain, if it is one.
std::optional<type_kind> certain_kind(const node& source) {
  switch (source.kind) {
    case op::variable:
      return source.flag && element_type(source.static_type) != nullptr
                 ? std::optional(source.static_type->base->kind)
                 : std::nullopt;
    case op::add:
    case op::subtract:
    case op::append:
    case op::drop: return certain_kind(source[0]);
    default: return std::nullopt;
  }
}

std::string decode_simple(std::string_view quoted) {
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (!is_line_break(quoted[i])) text += quoted[i];
    i += quoted[i] == '\'';
  }
  return text;
}

std::string decode_encoded(identifier literal) {
  std::string text;
  for (std::string_view rest = literal.text.substr(1, literal.text.size() - 2); !rest.empty();
       rest.remove_prefix(8)) {
    std::uint32_t code_point = 0;
    if (rest.size() < 8 ||
        std::from_chars(rest.data(), rest.data() + 8, code_point, 16).ptr != rest.data() + 8 ||
        !append_utf8(text, code_point))
      expression_lowering::fail(
          literal, "is not an encoded string: that has eight hexadecimal digits for each character");
  }
  return text;
}

bool selects_only_enumerations(const type& base) {
  const auto is_enumeration = [](const type* each) { return each->base->kind == type_kind::enumeration; };
  return !base.members.empty() && std::ranges::all_of(base.members, is_enumeration);
}

}  // namespace

slot_number captured_variables(const algorithm& inner) {
  slot_number count = 0;
  for (const algorithm* outer = inner.parent; outer != nullptr; outer = outer->parent)
    count += static_cast<slot_number>(outer->parameters.size() + outer->locals.size());
  return count;
}

bool needs_conforming(const dictionary& schema, const type* declared) {
  return declared != nullptr && (schema.tags()[declared->tag].names_values ||
                                 (declared->is_aggregate() && declared->kind != type_kind::aggregate));
}

expression_lowering::expression_lowering(program& into, routine& target)
    : program_(into),
      schema_(into.schema()),
      target_(target),
      origin_(target.origin),
      names_(*origin_.names) {}

void expression_lowering::fail(identifier at, std::string_view problem) {
  throw text_fault{at.text.data(), fmt::format("{} {}", printable(at.text, 200), problem)};
}

slot_number expression_lowering::declare(symbol name, const type* declared) {
  node* variable = target_.make_variable(target_.new_slot());
  variable->static_type = declared;
  // A parameter or a local has the kind of its declaration; a query's element may not.
  variable->flag = variable->slot < target_.variables;
  alias(name, variable);
  return variable->slot;
}

const node* expression_lowering::find_variable(symbol name) const {
  for (auto each = bindings_.rbegin(); each != bindings_.rend(); ++each)
    if (each->name == name) return each->meaning;
  return nullptr;
}

node* expression_lowering::self() { return clone(target_, *find_variable(symbol::kw_SELF)); }

node* expression_lowering::expression(const ast& tree) {
  switch (tree.kind) {
    case op::integer_literal:
    case op::real_literal:
    case op::string_literal:
    case op::encoded_literal:
    case op::binary_literal:
    case op::unset_literal: return literal(tree);
    case op::name: return name(tree.word);
    case op::apply: return apply(tree);
    case op::attribute:
      if (node* item = qualified_item(tree)) return item;
      return attribute_of(expression(tree[0]), tree.word);
    case op::group: return group(tree);
    case op::query: return query(tree);
    default: return operation(tree);
  }
}

node* expression_lowering::condition(const ast& tree) {
  if (tree.kind != op::logical_and) return expression(tree);
  return target_.make(op::both_hold, {condition(tree[0]), condition(tree[1])});
}

node* expression_lowering::literal(const ast& tree) {
  const std::string_view text = tree.word.text;
  const auto lasting = [&](std::string_view bytes, value_kind kind) {
    machine holder(program_);
    return target_.make_constant(program_.keep(holder, value::of(bytes, storage::scratch, kind)));
  };
  switch (tree.kind) {
    case op::string_literal: return lasting(decode_simple(text), value_kind::string);
    case op::encoded_literal: return lasting(decode_encoded(tree.word), value_kind::string);
    case op::binary_literal: return lasting(text.substr(1), value_kind::binary);
    case op::unset_literal: return target_.make_constant({});
    default: break;
  }
  if (std::int64_t whole = 0;
      tree.kind == op::integer_literal && std::from_chars(text.begin(), text.end(), whole).ec == std::errc())
    return target_.make_constant(value::of(whole));
  double real = 0;
  fast_float::from_chars(text.begin(), text.end(), real);
  if (std::isinf(real)) fail(tree.word, "is out of range");
  return target_.make_constant(value::of(real));
}

node* expression_lowering::name(identifier word) {
  if (const node* variable = find_variable(word.id)) return clone(target_, *variable);
  const entity* owner = origin_.self != nullptr ? origin_.self->of_entity : nullptr;
  if (owner != nullptr && owner->find(word.id) != nullptr) return attribute_of(self(), word);
  switch (word.id) {
    case symbol::kw_TRUE: return target_.make_constant(value::of(logical::yes));
    case symbol::kw_FALSE: return target_.make_constant(value::of(logical::no));
    case symbol::kw_UNKNOWN: return target_.make_constant(value::of(logical::unknown));
    case symbol::kw_PI: return target_.make_constant(value::of(std::numbers::pi));
    case symbol::kw_CONST_E: return target_.make_constant(value::of(std::numbers::e));
    default: break;
  }
  if (const code* constant = names_.find<code>(word.id)) {
    node* result = target_.make_call(op::named_constant, program_.find(*constant), {});
    result->static_type = constant->result;
    return result;
  }
  const algorithm* function = names_.find<algorithm>(word.id);
  if (function != nullptr && function->kind == algorithm_kind::function && function->parameters.empty())
    return call(ast{op::apply, 0, word, {}}, *function);

  const algorithm* rule = origin_.body;
  while (rule != nullptr && rule->parent != nullptr) rule = rule->parent;
  const entity* population =
      rule != nullptr && rule->kind == algorithm_kind::rule ? names_.find<entity>(word.id) : nullptr;
  const type* item_type = schema_.type_of_item(word.id);
  const auto same_name = [&](const identifier& listed) { return listed.id == word.id; };
  if (population != nullptr && (item_type == nullptr || std::ranges::any_of(rule->for_entities, same_name))) {
    node* extent = target_.make(op::extent);
    extent->of_entity = population;
    return extent;
  }
  if (item_type != nullptr) return target_.make_constant(value::of(word.id, item_type->tag));
  fail(word, names_.find(word.id).index() == 0 ? "is not declared" : "is not a value here");
}

node* expression_lowering::qualified_item(const ast& tree) {
  if (tree[0].kind != op::name) return nullptr;
  const symbol qualifier = tree[0].word.id;
  const type* enumeration = names_.find<type>(qualifier);
  if (enumeration == nullptr) return nullptr;
  const std::vector<symbol>& items = enumeration->base->items;
  const bool listed = contains(items, tree.word.id);
  const entity* owner = origin_.self != nullptr ? origin_.self->of_entity : nullptr;
  const node* variable = find_variable(qualifier);
  const attribute* member = owner != nullptr ? owner->find(qualifier) : nullptr;
  // A variable that hides the type is meant, unless it could have no attributes.
  const type* hiding = variable != nullptr ? variable->static_type
                       : member != nullptr ? member->declared
                                           : nullptr;
  if ((variable != nullptr || member != nullptr) &&
      !(listed && hiding != nullptr && hiding->base == enumeration->base))
    return nullptr;
  if (enumeration->base->fault != nullptr) throw text_fault(*enumeration->base->fault);
  if (!listed) fail(tree.word, fmt::format("is not an item of {}", tree[0].word.text));
  return target_.make_constant(value::of(tree.word.id, enumeration->tag));
}

node* expression_lowering::attribute_of(node* base, identifier word) {
  const entity* owner = base->static_type != nullptr ? base->static_type->base->of_entity : nullptr;
  const attribute* member = owner != nullptr ? owner->find(word.id) : nullptr;
  if (base->static_type != nullptr && base->static_type->base->kind == type_kind::broken)
    throw text_fault(*base->static_type->base->fault);
  if (member != nullptr && member->fault != nullptr) throw text_fault(*member->fault);
  // An attribute of a subtype, or of a select's member, is found by name at run time.
  const std::optional<attribute_key> key = member != nullptr ? member->key : schema_.key_of_name(word.id);
  if (!key && owner != nullptr && owner->fault != nullptr) throw text_fault(*owner->fault);
  // Not in the standard, but published schemas qualify an item by a value of its enumeration.
  if (const type* items = schema_.type_of_item(word.id);
      !key && items != nullptr && owner == nullptr && base->static_type != nullptr)
    return target_.make_constant(value::of(word.id, items->tag));
  // A select of enumerations has no such item, so no value equals it.
  if (!key && base->static_type != nullptr && selects_only_enumerations(*base->static_type->base))
    return target_.make_constant(value{});
  if (!key) fail(word, "is not an attribute of any entity");
  // Having the attribute proves the group qualifier, if that names the entity that declares it.
  if (base->kind == op::group && member != nullptr && member->original->owner == base->of_entity)
    base = base->operands[0];
  node* result = target_.make(op::attribute, {base}, member != nullptr ? member->declared : nullptr);
  result->key = *key;
  result->of_attribute = member;
  result->constant = value::of(word.id, 0);
  return result;
}

node* expression_lowering::group(const ast& tree) {
  node* base = expression(tree[0]);
  const entity* part = names_.find<entity>(tree.word.id);
  const entity* known = base->static_type != nullptr ? base->static_type->base->of_entity : nullptr;
  if (part == nullptr && known != nullptr)  // A supertype need not be visible by name.
    for (const entity* ancestor : known->ancestry)
      if (ancestor->name.id == tree.word.id) part = ancestor;
  if (part == nullptr) fail(tree.word, "is not a known entity");
  node* result = target_.make(op::group, {base}, part->as_type);
  result->of_entity = part;
  return result;
}

node* expression_lowering::query(const ast& tree) {
  node* source = expression(tree[0]);
  if (source->kind == op::query) source->flag = true;
  const node* innermost = source;
  while (innermost->kind == op::query) innermost = innermost->operands[0];
  const slot_number slot =
      declare(tree.word.id, innermost->kind == op::extent ? innermost->of_entity->as_type
                                                          : element_type(source->static_type));
  node* result = target_.make_in(slot, op::query, {source, condition(tree[1])});
  leave_scope();
  result->static_type = source->static_type;
  return result;
}

/// Two partial entity values are compared by the attributes of that part alone (12.7.4).
node* expression_lowering::own_attributes(const node& group) {
  node* list = target_.make(op::aggregate);
  for (const attribute* stored : group.of_entity->own_stored())
    list->operands.push_back(attribute_of(clone(target_, group), stored->name));
  return list;
}

node* expression_lowering::operation(const ast& tree) {
  node* result = target_.make(tree.kind);
  for (const ast* operand : tree.operands) result->operands.push_back(expression(*operand));
  node& made = *result;
  const auto take_part = [](node& operand) {
    if (operand.kind == op::group) operand.kind = op::part;
  };
  switch (tree.kind) {
    case op::index:
      made.static_type =
          made[0].kind == op::extent ? made[0].of_entity->as_type : element_type(made[0].static_type);
      break;
    case op::add:
    case op::subtract:
      if (is_element_of(made[1], made[0]))
        made.kind = tree.kind == op::add ? op::append : op::drop;
      else if (tree.kind == op::add && is_element_of(made[0], made[1]))
        made.kind = op::prepend;
      // A union may hold more than its first operand's type says.
      if (tree.kind == op::subtract || depth_of(made[0]) > 1) made.static_type = made[0].static_type;
      break;
    case op::equal:
    case op::not_equal:
      if (made[0].kind != op::group || made[1].kind != op::group || made[0].of_entity != made[1].of_entity)
        break;
      for (node*& operand : made.operands) operand = own_attributes(*operand);
      break;
    case op::combine:
      take_part(made[0]);
      take_part(made[1]);
      break;
    default: break;
  }
  return result;
}

std::vector<node*> expression_lowering::arguments(const ast& call, const algorithm& callee) {
  if (callee.compiled->fault != nullptr) throw text_fault(*callee.compiled->fault);
  if (call.operands.size() != callee.parameters.size())
    fail(call.word,
         fmt::format("takes {} arguments, not {}", callee.parameters.size(), call.operands.size()));
  std::vector<node*> result;
  for (slot_number slot = 0; slot < captured_variables(callee); ++slot)
    result.push_back(target_.make_variable(slot));
  for (const ast* operand : call.operands) result.push_back(expression(*operand));
  return result;
}

node* expression_lowering::call(const ast& tree, const algorithm& callee) {
  if (callee.kind != algorithm_kind::function) fail(tree.word, "is not a function");
  node* result = target_.make_call(op::call, program_.find(*callee.compiled), arguments(tree, callee));
  result->static_type = callee.compiled->result;
  return result;
}

node* expression_lowering::apply(const ast& tree) {
  if (const algorithm* function = names_.find<algorithm>(tree.word.id)) return call(tree, *function);
  if (const entity* made = names_.find<entity>(tree.word.id)) return constructor(tree, *made);
  // Not in the standard, but published schemas write a type's name around a value of that type.
  if (const type* defined = names_.find<type>(tree.word.id); defined != nullptr && tree.operands.size() == 1)
    return conformed(expression(tree[0]), defined);
  return builtin(tree);
}

node* expression_lowering::builtin(const ast& tree) {
  const builtin_function* function = find_builtin(schema_.all().symbols.upper(tree.word.id));
  if (function == nullptr) fail(tree.word, "is not a known function or entity");
  if (tree.operands.size() != function->arity)
    fail(tree.word, fmt::format("takes {} arguments, not {}", function->arity, tree.operands.size()));
  node* result = target_.make(op::builtin);
  result->builtin = function;
  for (const ast* operand : tree.operands) result->operands.push_back(expression(*operand));
  node& subject = (*result)[0];
  const std::string_view word = function->name;
  if (word == "SIZEOF") result->kind = op::size_of;
  if (word == "HIINDEX") result->kind = op::hi_index;
  if (word == "EXISTS") result->kind = op::exists;
  if (word == "TYPEOF") result->kind = op::type_of;
  if (word == "USEDIN") result->kind = op::used_in;
  if (word == "NVL") {
    result->kind = op::nvl;
    result->static_type = subject.static_type;
  }
  // Rules count the matches in an array this way, although its gaps would count by the letter.
  if (word == "SIZEOF" && subject.kind == op::query) subject.flag = true;
  if (word == "HIBOUND" || word == "LOBOUND")
    if (node* declared = declared_bound(subject, word == "HIBOUND")) return declared;
  return result;
}

/// A bound that only the declaration in sight knows; the value itself tells the others.
node* expression_lowering::declared_bound(const node& of, bool high) {
  if (element_type(of.static_type) == nullptr || of.static_type->base->kind == type_kind::array)
    return nullptr;
  const bound& limit = high ? of.static_type->base->high : of.static_type->base->low;
  if (limit.open()) return nullptr;
  if (of.kind == op::attribute && limit.computed != nullptr && limit.computed->self != nullptr)
    return target_.make_call(op::call, program_.find(*limit.computed), {clone(target_, of[0])});
  return of.kind == op::variable || limit.fixed ? bound_value(limit) : nullptr;
}

node* expression_lowering::constructor(const ast& tree, const entity& made) {
  if (made.fault != nullptr) throw text_fault(*made.fault);
  node* result = target_.make(op::construct, {}, made.as_type);
  result->of_shape = &schema_.shape_of({&made});
  std::vector<const attribute*> stored = made.own_stored();
  // Some published rules give the inherited attributes too.
  if (tree.operands.size() != stored.size() && tree.operands.size() == result->of_shape->slots) {
    stored.clear();
    for (std::uint32_t slot = 0; slot < result->of_shape->slots; ++slot)
      stored.push_back(result->of_shape->members[slot].declarations.front());
  }
  if (tree.operands.size() != stored.size())
    fail(tree.word, fmt::format("has {} attributes of its own, not {}", stored.size(), tree.operands.size()));
  for (std::size_t i = 0; i < stored.size(); ++i) {
    result->operands.push_back(expression(tree[i]));
    result->slots.push_back(result->of_shape->slot_of(*stored[i]));
  }
  return result;
}

node* expression_lowering::bound_value(const bound& limit) {
  if (limit.computed == nullptr)
    return target_.make_constant(limit.fixed ? value::of(*limit.fixed) : value{});
  if (limit.computed->body != nullptr) return expression(*limit.computed->expression);
  std::vector<node*> owner;
  if (limit.computed->self != nullptr && origin_.self != nullptr) owner.push_back(self());
  return target_.make_call(op::call, program_.find(*limit.computed), std::move(owner));
}

node* expression_lowering::conformed(node* source, const type* declared) {
  if (!needs_conforming(schema_, declared)) return source;
  if (declared->kind != type_kind::array && certain_kind(*source) == declared->kind) return source;
  node* result = target_.make(op::conform, {source}, declared);
  if (const type& base = *declared->base;
      base.kind == type_kind::array && (base.low.computed != nullptr || base.high.computed != nullptr)) {
    result->operands.push_back(bound_value(base.low));
    result->operands.push_back(bound_value(base.high));
  }
  return result;
}

}  // namespace grp::express
