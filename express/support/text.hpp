#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace grp::express {

// ASCII only, whatever the locale: both languages are defined on ASCII.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_letter(char c) { return is_upper(c) || is_lower(c); }
constexpr bool is_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool is_line_break(char c) { return c == '\n' || c == '\r'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr char to_upper(char c) { return is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c; }

/// The value of a hexadecimal digit in either case, or -1.
constexpr int hex_value(char c) {
  if (is_digit(c)) return c - '0';
  return to_upper(c) >= 'A' && to_upper(c) <= 'F' ? to_upper(c) - 'A' + 10 : -1;
}

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr bool has_utf16_mark(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

constexpr bool starts_character(char c) { return (static_cast<unsigned char>(c) & 0xC0) != 0x80; }

inline std::size_t count_characters(std::string_view utf8) {
  return std::ranges::count_if(utf8, starts_character);
}

/// Counts LF, CR LF and a lone CR as one line end each.
std::size_t count_line_ends(std::string_view text);

std::string upper_case(std::string_view text);

/// Appends a code point, or U+FFFD and returns false if it is none.
bool append_utf8(std::string& out, char32_t code_point);

bool is_utf8(std::string_view bytes);

/// Makes any bytes safe to print on one line: valid UTF-8, with a space for each run of white space
/// and control characters, and cut after `limit` characters.
std::string printable(std::string_view bytes, std::size_t limit = 60);

/// The name of a file without its folder, safe to print.
std::string printable_file_name(std::string_view path);

/// "1 rule" or "2 rules".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace grp::express
