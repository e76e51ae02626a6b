#include <utf8.h>

#include "express/eval/operators.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

std::u32string code_points(std::string_view text) {
  std::string valid;
  utf8::unchecked::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  std::u32string result;
  utf8::unchecked::utf8to32(valid.begin(), valid.end(), std::back_inserter(result));
  return result;
}

bool matches_one(char32_t symbol, bool escaped, char32_t c) {
  const char ascii = c < 0x80 ? static_cast<char>(c) : '\0';
  switch (escaped ? 0 : symbol) {
    case '@': return is_letter(ascii);
    case '^': return is_upper(ascii);
    case '#': return is_digit(ascii);
    case '?': return true;
    default: return symbol == c;
  }
}

}  // namespace

// Tracks every position that the pattern so far can reach, so no pattern takes exponential time.
logical like(machine& m, value text, value pattern) {
  if (!text.is(value_kind::string) || !pattern.is(value_kind::string)) return logical::unknown;
  const std::u32string subject = code_points(text.text());
  const std::u32string symbols = code_points(pattern.text());
  const std::size_t end = subject.size();
  std::vector<bool> reached(end + 1);
  reached[0] = true;
  for (std::size_t s = 0; s < symbols.size() && m.spend(static_cast<std::int64_t>(end / 4)); ++s) {
    const bool negated = symbols[s] == '!' && s + 1 < symbols.size();
    s += negated;
    const bool escaped = symbols[s] == '\\' && s + 1 < symbols.size();
    s += escaped;
    const char32_t run = escaped || negated ? 0 : symbols[s];
    std::vector<bool> next(end + 1);
    bool open = false;  // Whether a run that began earlier covers this position.
    for (std::size_t i = 0; i <= end; ++i) {
      open = open || reached[i];
      if (run == '*' || run == '&') {
        next[i] = open && (run == '*' || i == end);
      } else if (run == '$') {
        if (i == end || subject[i] == ' ') next[i] = std::exchange(open, false);
      } else if (i < end) {
        next[i + 1] = reached[i] && matches_one(symbols[s], escaped, subject[i]) != negated;
      }
    }
    reached = std::move(next);
  }
  return truth(reached[end]);
}

}  // namespace grp::express
