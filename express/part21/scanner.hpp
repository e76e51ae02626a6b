#pragma once

#include <optional>
#include <string>

#include "express/report/finding_sink.hpp"
#include "express/support/text.hpp"

namespace grp::express {

/// Git leaves this, and the two versions, in a file that it could not merge.
inline constexpr std::string_view conflict_marker = "<<<<<<<";

/// A position in a Part 21 text, with the steps that every part of the reader takes.
/// A line break may fall anywhere, even inside a token (ISO 10303-21, 5.2); the functions here
/// see through that, and callers take short cuts past them where the text is regular.
struct scanner {
  /// `text` is padded with zeros, as source::text is.
  scanner(std::string_view text, finding_limit limit)
      : begin(text.data()), end(text.data() + text.size()), next(begin), sink(limit) {}

  bool at_end() const { return next >= end; }

  /// Skips white space and comments.
  void skip_space() {
    next += *next == ' ';
    if (static_cast<unsigned char>(*next) <= ' ' || *next == '/') skip_any_space();
  }

  /// Takes `mark` if it is the next token.
  bool accept(char mark) {
    if (*next != mark) skip_space();
    if (*next != mark) return false;
    ++next;
    return true;
  }

  void skip_line_breaks() {
    for (; is_line_break(*next); ++next) line += ends_line(next);
  }

  /// Moves to `target`, forwards or backwards, keeping count of lines.
  void move_to(const char* target);

  /// Takes characters for as long as `belongs` holds. The result lasts until the next call.
  template <class Belongs>
  std::string_view take_while(Belongs belongs) {
    token.clear();
    while (true) {
      const char* after_breaks = next;
      while (is_line_break(*after_breaks)) ++after_breaks;
      if (after_breaks >= end || !belongs(*after_breaks)) return token;
      skip_line_breaks();
      token += *next++;
    }
  }

  /// A keyword of the file's structure or of its schema, as written.
  std::string_view take_keyword() {
    return take_while([](char c) { return is_word(c) || c == '-' || c == '!'; });
  }

  /// Takes and decodes the string that starts here, reporting the first forbidden spelling in it.
  /// Returns nothing, staying at its start, if it is never closed. The result lasts as above.
  std::optional<std::string_view> take_string();

  /// What comes next, for a message.
  std::string describe_next() const;

  /// Reports a finding on the current line, and on the current instance if there is one.
  void report(finding_kind kind, std::string message) { report(kind, line, std::move(message)); }
  void report(finding_kind kind, std::uint64_t on_line, std::string message);

  /// CR LF counts once, at its CR.
  bool ends_line(const char* at) const {
    return *at == '\r' || (*at == '\n' && (at == begin || at[-1] != '\r'));
  }

  const char* begin;
  const char* end;
  const char* next;
  std::uint64_t line = 1;
  bool allows_utf8 = false;  ///< As edition 3 does.
  bool cut_short = false;    ///< The text ended inside something, and that is reported.
  std::optional<std::uint64_t> instance;
  std::string_view entity;
  std::string token;
  finding_sink sink;

 private:
  void skip_any_space();
  bool skip_comment();
};

/// The start of the first `#digits=` in [from, limit) that follows a semicolon or, if
/// `after_line_break`, a line break. It may lie in a string or a comment. Returns null if there is none.
const char* find_record_start(const char* from, const char* limit, bool after_line_break);

}  // namespace grp::express
