#include "groups/script/files/matrix_text.hpp"

#include <charconv>
#include <stdexcept>

#include <fmt/core.h>

#include "groups/script/files/text_file.hpp"

namespace grp::script {
namespace {

double parse_number(std::string_view word) {
  double number = 0;
  const auto* digits = word.begin() + (word.starts_with('+') && !word.starts_with("+-") ? 1 : 0);
  auto [end, failure] = std::from_chars(digits, word.end(), number);
  if (failure == std::errc{} && end == word.end()) return number;
  const auto* reason = failure == std::errc::result_out_of_range
                           ? "is beyond the range of a double"
                           : "is not a number; blanks or commas separate numbers, and # begins a comment";
  throw std::runtime_error{fmt::format("{:?} {}", word.substr(0, 40), reason)};
}

void append_row(std::string_view line, matrix& to) {
  std::size_t count = 0;
  for (; !line.empty(); ++count) {
    auto word = line.substr(0, line.find_first_of(" \t,"));
    to.cells.push_back(parse_number(word));
    line = trim(line.substr(word.size()));
    if (line.starts_with(',')) line = trim(line.substr(1));
  }
  if (count == 0) return;
  if (to.rows++ == 0) to.columns = count;
  if (count != to.columns)
    throw std::runtime_error{fmt::format("this row has {} numbers, the first {}", count, to.columns)};
}

}  // namespace

matrix parse_matrix(std::string_view text, const std::string& file) {
  matrix result{0, 0};
  for (std::size_t number = 1; !text.empty(); ++number) {
    auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    try {
      append_row(trim(line.substr(0, line.find('#'))), result);
    } catch (const std::runtime_error& failure) {
      throw std::runtime_error{fmt::format("{}:{}: {}", file, number, failure.what())};
    }
  }
  return result;
}

}  // namespace grp::script
