#pragma once

#include <initializer_list>
#include <vector>

#include "express/syntax/lexer.hpp"

namespace grp::express {

/// Parses expressions and statements (ISO 10303-11, clauses 12 and 13). Throws text_fault.
class code_parser {
 public:
  /// Limits that keep every recursive walk of a tree within a small stack.
  static constexpr int max_nesting = 200;
  static constexpr int max_height = 1000;

  /// Counts one level of recursion for as long as it lives.
  class nesting {
   public:
    explicit nesting(code_parser& parser);
    nesting(const nesting&) = delete;
    ~nesting() { --depth_; }

   private:
    int& depth_;
  };

  code_parser(lexer& tokens, arena& memory) : tokens_(tokens), memory_(memory) {}

  const ast* expression();
  /// An expression without a comparison, as in bounds.
  const ast* simple_expression() { return binary(1); }
  const ast* supertype_expression();
  /// Statements up to the first word that cannot start one.
  const ast* statements();

 private:
  const ast* binary(int level);
  const ast* unary();
  const ast* primary();
  const ast* qualified(const ast* base);
  const ast* aggregate();
  const ast* interval();
  const ast* query();
  const ast* supertype_term();

  bool at_statement() const;
  const ast* statement();
  const ast* branch(identifier at);
  const ast* choose(identifier at);
  const ast* repeat(identifier at);

  identifier here() const { return {symbol::none, tokens_.current().text}; }
  const ast* make(op kind, identifier word, std::span<const ast* const> operands);
  const ast* make(op kind, identifier word, std::initializer_list<const ast*> operands = {}) {
    return make(kind, word, std::span(operands.begin(), operands.size()));
  }

  lexer& tokens_;
  arena& memory_;
  int depth_ = 0;
};

}  // namespace grp::express
