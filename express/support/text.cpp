#include "express/support/text.hpp"

#include <utf8.h>

#include <iterator>

namespace grp::express {

std::size_t count_line_ends(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i)
    count += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
  return count;
}

std::string upper_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = to_upper(c);
  return result;
}

bool append_utf8(std::string& out, char32_t code_point) {
  const bool valid = code_point <= 0x10FFFF && (code_point < 0xD800 || code_point > 0xDFFF);
  utf8::unchecked::append(valid ? code_point : 0xFFFD, std::back_inserter(out));
  return valid;
}

bool is_utf8(std::string_view bytes) { return utf8::is_valid(bytes.begin(), bytes.end()); }

std::string printable(std::string_view bytes, std::size_t limit) {
  std::string line;
  std::size_t characters = 0;
  for (const char c : bytes) {
    const bool blank = static_cast<unsigned char>(c) <= ' ' || c == '\x7F';
    if (blank && !line.empty() && line.back() == ' ') continue;
    if ((starts_character(c) && ++characters > limit) || line.size() / 4 > limit) {
      line += "...";
      break;
    }
    line += blank ? ' ' : c;
  }
  std::string valid;
  utf8::unchecked::replace_invalid(line.begin(), line.end(), std::back_inserter(valid));
  return valid;
}

std::string printable_file_name(std::string_view path) {
  return printable(path.substr(path.rfind('/') + 1), 255);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace grp::express
