#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "express/eval/builtins.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

constexpr int widest = 1000;

std::string fixed(value number, int decimals) {
  if (number.is(value_kind::integer) && decimals == 0) {
    const std::string digits = std::to_string(number.integer());
    return digits.substr(number.integer() < 0);
  }
  return fmt::format(
      "{:.{}f}", decimals == 0 ? std::round(std::abs(number.number())) : std::abs(number.number()), decimals);
}

/// With `from_zero`, the mantissa is below 1: 0.12E+03.
std::string exponential(double magnitude, int decimals, bool from_zero) {
  if (!from_zero || magnitude == 0) return fmt::format("{:#.{}E}", magnitude, decimals);
  std::string text = fmt::format("{:#.{}E}", magnitude * 10, std::max(decimals - 1, 0));
  return "0." + text.erase(1, 1);
}

/// `[sign]width[.decimals]type`
std::optional<std::string> symbolic(value number, std::string_view format) {
  const char type = format.back();
  const bool plus = format.starts_with('+');
  const char* next = format.data() + (plus || format.starts_with('-'));
  const bool zeros = *next == '0';
  int width = 0;
  int decimals = -1;
  next = std::from_chars(next, &format.back(), width).ptr;
  if (*next == '.') next = std::from_chars(next + 1, &format.back(), decimals).ptr;
  if (next != &format.back() || width < 0 || width > widest || decimals > widest) return std::nullopt;

  const std::string sign = number.number() < 0 ? "-" : plus ? "+" : "";
  const std::string digits =
      type == 'I' ? fixed(number, 0)
      : type == 'F'
          ? fixed(number, decimals < 0 ? 2 : decimals)
          : exponential(std::abs(number.number()), decimals < 0 ? std::max(width - 7, 1) : decimals, zeros);
  const auto padding =
      static_cast<std::size_t>(std::max(0, width - static_cast<int>(sign.size() + digits.size())));
  return zeros && type != 'E' ? sign + std::string(padding, '0') + digits
                              : std::string(padding, ' ') + sign + digits;
}

/// Each # is a digit. Of "." and ",", the one that comes last marks the decimals, unless it is a
/// lone comma; the other groups digits.
std::string picture(value number, std::string_view format) {
  std::size_t point = format.find_last_of(".,");
  if (point == std::string_view::npos || format.find('.') == std::string_view::npos) point = format.size();
  const auto decimals = static_cast<int>(std::count(format.begin() + point, format.end(), '#'));
  std::string digits = fixed(number, std::min(decimals, widest));
  std::erase(digits, '.');
  const bool negative = number.number() < 0;
  bool sign_shown = !negative || format.find_first_of("+-(") != std::string_view::npos;
  std::string result(format);
  for (std::size_t i = result.size(); i-- > 0;) {
    char& c = result[i];
    if (c == '#' && !digits.empty()) {
      c = digits.back();
      digits.pop_back();
    } else if (c == '#' || ((c == '.' || c == ',') && i != point && digits.empty())) {
      c = std::exchange(sign_shown, true) ? ' ' : '-';
    } else if (c == '+' && negative) {
      c = '-';
    } else if ((c == '-' || c == '(' || c == ')') && !negative) {
      c = ' ';
    }
  }
  // A number is never cut to fit.
  return result.insert(std::min(format.find('#'), result.size()), (sign_shown ? "" : "-") + digits);
}

}  // namespace

std::optional<std::string> format_number(value number, std::string_view format) {
  if (format.empty()) format = number.is(value_kind::integer) ? "7I" : "10E";
  if (format.find('#') != std::string_view::npos) return picture(number, format);
  const char type = format.back();
  return type == 'I' || type == 'F' || type == 'E' ? symbolic(number, format) : std::nullopt;
}

}  // namespace grp::express
