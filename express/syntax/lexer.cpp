#include "express/syntax/lexer.hpp"

#include <fmt/core.h>

#include "express/support/text.hpp"

namespace grp::express {
namespace {

const char* skip_digits(const char* p) {
  while (is_digit(*p)) ++p;
  return p;
}

/// The length of the operator or separator at p, or 0.
std::size_t punctuation_length(const char* p) {
  switch (*p) {
    case ':':
      if (p[1] == '<' && p[2] == '>' && p[3] == ':') return 4;
      return p[1] != '=' ? 1 : p[2] == ':' ? 3 : 2;
    case '<': return p[1] == '=' || p[1] == '>' || p[1] == '*' ? 2 : 1;
    case '>': return p[1] == '=' ? 2 : 1;
    case '*':
    case '|': return p[1] == p[0] ? 2 : 1;
    default: return std::string_view("();,.=[]\\+-/{}").find(*p) != std::string_view::npos ? 1 : 0;
  }
}

}  // namespace

lexer::lexer(std::string_view text, symbol_table& symbols)
    : next_(text.data()), end_(text.data() + text.size()), previous_end_(next_), symbols_(symbols) {
  if (text.starts_with(byte_order_mark)) next_ += byte_order_mark.size();
  current_ = scan();
  following_ = scan();
}

token lexer::take() {
  previous_end_ = current_.text.data() + current_.text.size();
  return std::exchange(current_, std::exchange(following_, scan()));
}

void lexer::expect(symbol word) {
  if (!accept(word)) fail_expecting(symbols_.upper(word));
}

void lexer::expect(std::string_view mark) {
  if (!accept(mark)) fail_expecting(fmt::format("'{}'", mark));
}

identifier lexer::expect_name() {
  if (!at_name()) fail_expecting("a name");
  const token name = take();
  return {name.word, name.text};
}

void lexer::fail_expecting(std::string_view wanted) const {
  const std::string_view text = current_.text;
  if (current_.kind == token_kind::invalid && text.starts_with("(*"))
    throw text_fault{text.data(), "this remark is never closed"};
  if (current_.kind == token_kind::invalid && (text[0] == '\'' || text[0] == '"'))
    throw text_fault{text.data(), "this string is never closed"};
  const std::string found = at_end() ? "the end of the file" : fmt::format("'{}'", printable(text));
  throw text_fault{text.data(), fmt::format("expected {}, found {}", wanted, found)};
}

/// Returns false, staying at its start, on a remark that is never closed.
bool lexer::skip_space() {
  while (true) {
    while (is_space(*next_)) ++next_;
    if (next_[0] == '-' && next_[1] == '-') {
      while (next_ < end_ && !is_line_break(*next_)) ++next_;
    } else if (next_[0] == '(' && next_[1] == '*') {
      const char* p = next_ + 2;
      for (int depth = 1; depth > 0; ++p) {
        if (p >= end_) return false;
        if (p[0] == '(' && p[1] == '*') {
          ++depth, ++p;
        } else if (p[0] == '*' && p[1] == ')') {
          --depth, ++p;
        }
      }
      next_ = p;
    } else if (next_[0] == '\xC2' && next_[1] == '\xA0') {
      next_ += 2;  // A no-break space, as text copied from a web page has.
    } else if (next_[0] == '\x1A') {
      ++next_;  // The end-of-file mark of DOS.
    } else {
      return true;
    }
  }
}

token lexer::finish(token_kind kind, const char* end, op literal) {
  const char* begin = std::exchange(next_, end);
  return {kind, literal, symbol::none, {begin, end}};
}

token lexer::scan() {
  if (!skip_space()) return finish(token_kind::invalid, end_);
  if (next_ >= end_) return finish(token_kind::end, next_);
  const char* p = next_;
  if (is_letter(*p)) {
    while (is_word(*p)) ++p;
    token word = finish(token_kind::word, p);
    word.word = symbols_.intern(word.text);
    return word;
  }
  if (is_digit(*p)) return scan_number();
  if (*p == '\'') return scan_quoted(op::string_literal);
  if (*p == '"') return scan_quoted(op::encoded_literal);
  if (*p == '?') return finish(token_kind::literal, p + 1, op::unset_literal);
  if (*p == '%' && (p[1] == '0' || p[1] == '1')) {
    for (++p; *p == '0' || *p == '1';) ++p;
    return finish(token_kind::literal, p, op::binary_literal);
  }
  if (const std::size_t length = punctuation_length(p)) return finish(token_kind::punctuation, p + length);
  for (++p; !starts_character(*p);) ++p;
  return finish(token_kind::invalid, p);
}

token lexer::scan_number() {
  const char* p = skip_digits(next_);
  const char* integer_end = p;
  if (*p == '.') p = skip_digits(p + 1);
  if (to_upper(*p) == 'E') {
    const char* exponent = p + (p[1] == '+' || p[1] == '-' ? 2 : 1);
    if (is_digit(*exponent)) p = skip_digits(exponent);
  }
  return finish(token_kind::literal, p, p == integer_end ? op::integer_literal : op::real_literal);
}

token lexer::scan_quoted(op literal) {
  const char quote = *next_;
  for (const char* p = next_ + 1; p < end_; ++p) {
    if (*p != quote) continue;
    if (p[1] != '\'' || quote != '\'') return finish(token_kind::literal, p + 1, literal);
    ++p;
  }
  return finish(token_kind::invalid, next_ + 1);
}

std::string without_remarks(std::string_view text) {
  const std::string ended(text);
  symbol_table symbols;
  std::string result;
  for (lexer tokens(ended, symbols); !tokens.at_end(); result += tokens.take().text)
    if (tokens.previous_end() != tokens.current().text.data()) result += ' ';
  return result;
}

}  // namespace grp::express
