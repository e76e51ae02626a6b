#pragma once

#include "express/syntax/ast.hpp"

namespace grp::express {

enum class token_kind : std::uint8_t { end, word, literal, punctuation, invalid };

struct token {
  token_kind kind = token_kind::end;
  op literal = op::unset_literal;
  symbol word = symbol::none;
  std::string_view text;
};

/// The tokens of an EXPRESS text (ISO 10303-11, clause 7), with one token of look-ahead.
/// The `expect` functions throw text_fault.
class lexer {
 public:
  /// A zero byte must follow the text.
  lexer(std::string_view text, symbol_table& symbols);

  const token& current() const { return current_; }
  const token& following() const { return following_; }
  /// Where the last token taken ended.
  const char* previous_end() const { return previous_end_; }

  token take();

  bool at(symbol word) const { return current_.word == word; }
  bool at(std::string_view mark) const {
    return current_.kind == token_kind::punctuation && current_.text == mark;
  }
  bool at_name() const { return current_.kind == token_kind::word && !is_reserved(current_.word); }
  bool at_end() const { return current_.kind == token_kind::end; }

  template <class T>
  bool accept(const T& wanted) {
    if (!at(wanted)) return false;
    take();
    return true;
  }

  void expect(symbol word);
  void expect(std::string_view mark);
  identifier expect_name();
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

 private:
  token scan();
  bool skip_space();
  token scan_number();
  token scan_quoted(op literal);
  token finish(token_kind kind, const char* end, op literal = op::unset_literal);

  const char* next_;
  const char* end_;
  const char* previous_end_;
  symbol_table& symbols_;
  token current_;
  token following_;
};

/// A piece of a schema's text on one line, with a space for each run of remarks and white space.
std::string without_remarks(std::string_view text);

}  // namespace grp::express
