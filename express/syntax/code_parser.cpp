#include "express/syntax/code_parser.hpp"

#include <absl/container/inlined_vector.h>
#include <fmt/core.h>

#include <optional>

namespace grp::express {
namespace {

using enum symbol;
using ast_list = absl::InlinedVector<const ast*, 8>;

struct binary_operator {
  op kind;
  int level;  ///< 0 binds least (ISO 10303-11, table 8).
};

std::optional<binary_operator> binary_operator_at(const token& next) {
  switch (next.word) {
    case kw_IN: return {{op::in, 0}};
    case kw_LIKE: return {{op::like, 0}};
    case kw_OR: return {{op::logical_or, 1}};
    case kw_XOR: return {{op::logical_xor, 1}};
    case kw_AND: return {{op::logical_and, 2}};
    case kw_DIV: return {{op::int_divide, 2}};
    case kw_MOD: return {{op::modulo, 2}};
    default: break;
  }
  if (next.kind != token_kind::punctuation) return std::nullopt;
  const std::string_view mark = next.text;
  switch (mark[0]) {
    case '=': return {{op::equal, 0}};
    case '>': return {{mark == ">" ? op::greater : op::greater_equal, 0}};
    case '+': return {{op::add, 1}};
    case '-': return {{op::subtract, 1}};
    case '/': return {{op::divide, 2}};
    case '*': return mark == "*" ? binary_operator{op::multiply, 2} : binary_operator{op::power, 3};
    default: break;
  }
  if (mark == "<") return {{op::less, 0}};
  if (mark == "<=") return {{op::less_equal, 0}};
  if (mark == "<>") return {{op::not_equal, 0}};
  if (mark == ":=:") return {{op::same, 0}};
  if (mark == ":<>:") return {{op::not_same, 0}};
  if (mark == "||") return {{op::combine, 2}};
  return std::nullopt;
}

}  // namespace

code_parser::nesting::nesting(code_parser& parser) : depth_(parser.depth_) {
  if (depth_ >= max_nesting)
    throw text_fault{parser.here().text.data(), fmt::format("nested more than {} deep", max_nesting)};
  ++depth_;
}

const ast* code_parser::make(op kind, identifier word, std::span<const ast* const> operands) {
  std::uint16_t below = 0;
  for (const ast* operand : operands)
    if (operand != nullptr) below = std::max(below, operand->height);
  if (below >= max_height)
    throw text_fault{word.text.data(), fmt::format("more than {} operations in a row", max_height)};
  return memory_.make(ast{kind, static_cast<std::uint16_t>(below + 1), word, memory_.copy(operands)});
}

const ast* code_parser::expression() { return binary(0); }

const ast* code_parser::binary(int level) {
  const ast* left = unary();
  for (auto next = binary_operator_at(tokens_.current()); next && next->level >= level;
       next = binary_operator_at(tokens_.current())) {
    const identifier at = here();
    tokens_.take();
    left = make(next->kind, at, {left, binary(next->level + 1)});
  }
  return left;
}

const ast* code_parser::unary() {
  const nesting level(*this);
  const identifier at = here();
  if (tokens_.accept(kw_NOT)) return make(op::logical_not, at, {unary()});
  if (tokens_.accept("-")) return make(op::negate, at, {unary()});
  if (tokens_.accept("+")) return make(op::identity, at, {unary()});
  return qualified(primary());
}

const ast* code_parser::primary() {
  if (tokens_.current().kind == token_kind::literal) {
    const token literal = tokens_.take();
    return make(literal.literal, {none, literal.text});
  }
  if (tokens_.accept("(")) {
    const ast* inner = expression();
    tokens_.expect(")");
    return inner;
  }
  if (tokens_.at("[")) return aggregate();
  if (tokens_.at("{")) return interval();
  if (tokens_.accept(kw_QUERY)) return query();
  if (!tokens_.at_name()) tokens_.fail_expecting("an expression");
  const identifier name = tokens_.expect_name();
  if (!tokens_.accept("(")) return make(op::name, name);
  ast_list arguments;
  if (!tokens_.at(")")) {
    do arguments.push_back(expression());
    while (tokens_.accept(","));
  }
  tokens_.expect(")");
  return make(op::apply, name, arguments);
}

const ast* code_parser::qualified(const ast* base) {
  while (true) {
    const identifier at = here();
    if (tokens_.accept(".")) {
      base = make(op::attribute, tokens_.expect_name(), {base});
    } else if (tokens_.accept("\\")) {
      base = make(op::group, tokens_.expect_name(), {base});
    } else if (tokens_.accept("[")) {
      ast_list operands{base, simple_expression()};
      if (tokens_.accept(":")) operands.push_back(simple_expression());
      tokens_.expect("]");
      base = make(op::index, at, operands);
    } else {
      return base;
    }
  }
}

const ast* code_parser::aggregate() {
  const identifier at = here();
  tokens_.expect("[");
  ast_list elements;
  if (!tokens_.at("]")) {
    do {
      const ast* element = expression();
      if (tokens_.accept(":")) element = make(op::repetition, at, {element, simple_expression()});
      elements.push_back(element);
    } while (tokens_.accept(","));
  }
  tokens_.expect("]");
  return make(op::aggregate, at, elements);
}

/// Gives interval(low < item, item < high).
const ast* code_parser::interval() {
  const identifier at = here();
  const auto comparison = [&] {
    if (tokens_.accept("<=")) return op::less_equal;
    tokens_.expect("<");
    return op::less;
  };
  tokens_.expect("{");
  const ast* low = simple_expression();
  const op below = comparison();
  const ast* item = simple_expression();
  const op above = comparison();
  const ast* high = simple_expression();
  tokens_.expect("}");
  return make(op::interval, at, {make(below, at, {low, item}), make(above, at, {item, high})});
}

const ast* code_parser::query() {
  tokens_.expect("(");
  const identifier variable = tokens_.expect_name();
  tokens_.expect("<*");
  const ast* source = simple_expression();
  tokens_.expect("|");
  const ast* condition = expression();
  tokens_.expect(")");
  return make(op::query, variable, {source, condition});
}

const ast* code_parser::supertype_expression() {
  const nesting level(*this);
  const identifier at = here();
  ast_list alternatives;
  do {
    ast_list terms{supertype_term()};
    while (tokens_.accept(kw_AND)) terms.push_back(supertype_term());
    alternatives.push_back(terms.size() == 1 ? terms[0] : make(op::logical_and, at, terms));
  } while (tokens_.accept(kw_ANDOR));
  return alternatives.size() == 1 ? alternatives[0] : make(op::and_or, at, alternatives);
}

const ast* code_parser::supertype_term() {
  if (tokens_.at_name()) return make(op::name, tokens_.expect_name());
  const identifier at = here();
  const bool one_of = tokens_.accept(kw_ONEOF);
  tokens_.expect("(");
  ast_list choices{supertype_expression()};
  while (one_of && tokens_.accept(",")) choices.push_back(supertype_expression());
  tokens_.expect(")");
  return one_of ? make(op::one_of, at, choices) : choices[0];
}

bool code_parser::at_statement() const {
  for (const symbol word : {kw_IF, kw_RETURN, kw_REPEAT, kw_CASE, kw_BEGIN, kw_ESCAPE, kw_SKIP, kw_ALIAS})
    if (tokens_.at(word)) return true;
  return tokens_.at_name() || tokens_.at(";");
}

const ast* code_parser::statements() {
  const identifier at = here();
  ast_list list;
  while (at_statement()) list.push_back(statement());
  return make(op::block, at, list);
}

const ast* code_parser::statement() {
  const nesting level(*this);
  const identifier at = here();
  const ast* result = nullptr;
  if (tokens_.at(";")) {
    result = make(op::block, at);
  } else if (tokens_.accept(kw_IF)) {
    result = branch(at);
  } else if (tokens_.accept(kw_CASE)) {
    result = choose(at);
  } else if (tokens_.accept(kw_REPEAT)) {
    result = repeat(at);
  } else if (tokens_.accept(kw_RETURN)) {
    result = make(op::give, at, {tokens_.at(";") ? nullptr : expression()});
  } else if (tokens_.accept(kw_ESCAPE)) {
    result = make(op::escape, at);
  } else if (tokens_.accept(kw_SKIP)) {
    result = make(op::skip, at);
  } else if (tokens_.accept(kw_BEGIN)) {
    result = statements();
    tokens_.expect(kw_END);
  } else if (tokens_.accept(kw_ALIAS)) {
    const identifier name = tokens_.expect_name();
    tokens_.expect(kw_FOR);
    const ast* target = qualified(primary());
    tokens_.expect(";");
    result = make(op::alias, name, {target, statements()});
    tokens_.expect(kw_END_ALIAS);
  } else {
    if (!tokens_.at_name()) tokens_.fail_expecting("a statement");
    result = qualified(primary());
    const bool calls = result->kind == op::apply || (result->kind == op::name && tokens_.at(";"));
    if (!calls) {
      tokens_.expect(":=");
      result = make(op::assign, at, {result, expression()});
    }
  }
  tokens_.expect(";");
  return result;
}

const ast* code_parser::branch(identifier at) {
  const ast* condition = expression();
  tokens_.expect(kw_THEN);
  const ast* then = statements();
  const ast* otherwise = tokens_.accept(kw_ELSE) ? statements() : make(op::block, at);
  tokens_.expect(kw_END_IF);
  return make(op::branch, at, {condition, then, otherwise});
}

const ast* code_parser::choose(identifier at) {
  ast_list operands{expression(), make(op::block, at)};
  tokens_.expect(kw_OF);
  while (!tokens_.at(kw_OTHERWISE) && !tokens_.at(kw_END_CASE)) {
    ast_list choice{nullptr};
    do choice.push_back(expression());
    while (tokens_.accept(","));
    tokens_.expect(":");
    choice[0] = statement();
    operands.push_back(make(op::choice, at, choice));
  }
  if (tokens_.accept(kw_OTHERWISE)) {
    tokens_.expect(":");
    operands[1] = statement();
  }
  tokens_.expect(kw_END_CASE);
  return make(op::choose, at, operands);
}

const ast* code_parser::repeat(identifier at) {
  ast_list operands(3, nullptr);
  if (tokens_.at_name()) {
    at = tokens_.expect_name();
    tokens_.expect(":=");
    operands.push_back(simple_expression());
    tokens_.expect(kw_TO);
    operands.push_back(simple_expression());
    operands.push_back(tokens_.accept(kw_BY) ? simple_expression() : nullptr);
  }
  if (tokens_.accept(kw_WHILE)) operands[1] = expression();
  if (tokens_.accept(kw_UNTIL)) operands[2] = expression();
  tokens_.expect(";");
  operands[0] = statements();
  tokens_.expect(kw_END_REPEAT);
  return make(op::repeat, at, operands);
}

}  // namespace grp::express
