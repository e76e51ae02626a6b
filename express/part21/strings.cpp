// The strings of Part 21 and their escapes (ISO 10303-21, 6.4.3).

#include <fmt/core.h>
#include <iconv.h>

#include <array>

#include "express/part21/scanner.hpp"

namespace grp::express {
namespace {

/// Appends the character that `byte` is in part 1 to 9 of ISO 8859.
bool append_from_page(std::string& out, int part, char byte) {
  if (part == 1) return append_utf8(out, static_cast<unsigned char>(byte));
  iconv_t converter = iconv_open("UTF-8", fmt::format("ISO-8859-{}", part).c_str());
  std::array<char, 4> converted{};
  char* from = &byte;
  char* to = converted.data();
  std::size_t from_left = 1;
  std::size_t to_left = converted.size();
  const bool opened = reinterpret_cast<std::intptr_t>(converter) != -1;
  const bool known = opened && iconv(converter, &from, &from_left, &to, &to_left) == 0;
  if (opened) iconv_close(converter);
  out.append(known ? std::string_view(converted.data(), to) : "\xEF\xBF\xBD");
  return known;
}

/// Decodes one string in one pass, from left to right.
class string_decoder {
 public:
  string_decoder(const scanner& text, std::string& out)
      : next_(text.next + 1), end_(text.end), allows_utf8_(text.allows_utf8), out_(out) {}

  /// Returns the end of the string, or null if it has none.
  const char* decode() {
    for (char c = peek(); next_ < end_; c = peek()) {
      if (static_cast<unsigned char>(c) >= 0x80) {
        raw_bytes();
        continue;
      }
      const char* after = ++next_;
      if (c == '\'' && !accept("'")) return after;
      if (c == '\\')
        escape();
      else
        out_ += c;
    }
    return nullptr;
  }

  std::string_view problem() const { return problem_; }

 private:
  char peek() {
    while (is_line_break(*next_)) ++next_;
    return *next_;
  }

  bool accept(std::string_view expected) {
    const char* start = next_;
    for (const char c : expected) {
      if (peek() != c) {
        next_ = start;
        return false;
      }
      ++next_;
    }
    return true;
  }

  void note(std::string_view problem) {
    if (problem_.empty()) problem_ = problem;
  }

  void raw_bytes() {
    std::string bytes;
    while (static_cast<unsigned char>(peek()) >= 0x80) bytes += *next_++;
    if (is_utf8(bytes)) {
      out_ += bytes;
      if (!allows_utf8_)
        note("raw non-ASCII (UTF-8) text in a string: before edition 3, Part 21 needs \\X2\\ escapes");
      return;
    }
    for (const char byte : bytes) append_from_page(out_, 1, byte);
    note("raw non-ASCII bytes in a string, which are not UTF-8: Part 21 needs \\X2\\ escapes");
  }

  std::optional<char32_t> hex(int digits) {
    const char* start = next_;
    char32_t number = 0;
    bool lower_case = false;
    for (; digits > 0; --digits, ++next_) {
      const int digit = hex_value(peek());
      if (digit < 0) {
        next_ = start;
        return std::nullopt;
      }
      lower_case |= is_lower(*next_);
      number = number << 4 | digit;
    }
    if (lower_case) note("lower-case hexadecimal digits in a string escape");
    return number;
  }

  void extended(int digits) {
    bool empty = true;
    while (std::optional<char32_t> unit = hex(digits)) {
      // \X2\ is defined on the basic plane, but writers put UTF-16 in it.
      if (*unit >= 0xD800 && *unit < 0xDC00 && digits == 4) {
        const char* before = next_;
        if (const auto low = hex(4); low && *low >= 0xDC00 && *low < 0xE000)
          *unit = 0x10000 + ((*unit - 0xD800) << 10) + (*low - 0xDC00);
        else
          next_ = before;
      }
      if (!append_utf8(out_, *unit)) note("a string escape that is no Unicode character");
      empty = false;
    }
    if (!accept("\\X0\\") || empty)
      note("a \\X2\\ or \\X4\\ escape needs whole groups of hexadecimal digits, then \\X0\\");
  }

  bool shifted() {
    const char c = peek();
    if (c < ' ' || c > '~') return false;
    ++next_;
    if (!append_from_page(out_, page_, static_cast<char>(c | 0x80)))
      note("\\S\\ names no character of its code page");
    // A second apostrophe would end the string; where that cannot be, the writer doubled the first.
    if (c == '\'' && next_[0] == '\'' && next_[1] != ',' && next_[1] != ')' && !is_space(next_[1]) &&
        next_[1] != '/') {
      const char* run = next_;
      while (*run == '\'') ++run;
      const bool closes = *run == ',' || *run == ')';
      if (((run - next_) % 2 == 1) != closes) {
        ++next_;
        note("the apostrophe after \\S\\ must not be doubled");
      }
    }
    return true;
  }

  bool directive() {
    if (accept("\\")) {
      out_ += '\\';
    } else if (accept("X2\\")) {
      extended(4);
    } else if (accept("X4\\")) {
      extended(8);
    } else if (accept("X\\")) {
      const std::optional<char32_t> byte = hex(2);
      return byte && append_utf8(out_, *byte);
    } else if (accept("S\\")) {
      return shifted();
    } else if (accept("P")) {
      const char letter = peek();
      if (letter < 'A' || letter > 'I' || !accept(std::string{letter, '\\'})) return false;
      page_ = letter - 'A' + 1;
    } else {
      return accept("N\\") || accept("F\\");  // Directives for printing, which stand for nothing.
    }
    return true;
  }

  void escape() {
    const char* start = next_;
    if (directive()) return;
    next_ = start;
    out_ += '\\';
    note("a backslash in a string that starts no escape: write \\\\ for a backslash");
  }

  const char* next_;
  const char* end_;
  bool allows_utf8_;
  std::string& out_;
  int page_ = 1;
  std::string_view problem_;
};

}  // namespace

std::optional<std::string_view> scanner::take_string() {
  token.clear();
  string_decoder decoder(*this, token);
  const char* after = decoder.decode();
  if (after == nullptr) return std::nullopt;
  if (!decoder.problem().empty()) report(finding_kind::syntax, std::string(decoder.problem()));
  move_to(after);
  return token;
}

}  // namespace grp::express
