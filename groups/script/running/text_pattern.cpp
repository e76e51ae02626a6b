#include "groups/script/running/text_pattern.hpp"

#include <iterator>

#include <fmt/core.h>

namespace grp::script {
namespace {

void append(std::string& text, const value& content, const std::string& format) {
  if (content.is_text()) {
    text += content.as_text();
    return;
  }
  auto shown = content.as_matrix();
  for (std::size_t i = 0; i < shown.cells.size(); ++i) {
    if (i > 0) text += i % shown.columns == 0 ? '\n' : ' ';
    fmt::format_to(std::back_inserter(text), fmt::runtime(format), shown.cells[i]);
  }
}

}  // namespace

text_pattern::text_pattern(const std::string& text) : pieces_(1) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto& last = pieces_.back();
    bool is_brace = text[i] == '{' || text[i] == '}';
    if (!is_brace || text[i + 1] == text[i]) {
      last.literal += text[i];
      i += is_brace ? 1 : 0;
      continue;
    }
    auto end = text.find('}', i);
    auto name_end = text.find_first_of(":}", i);
    if (end == std::string::npos || name_end <= i + 1)
      throw std::runtime_error{"a brace must be doubled, or enclose the name of a value"};
    last.name = text.substr(i + 1, name_end - i - 1);
    last.format = '{' + text.substr(name_end, end - name_end) + '}';
    try {
      std::string sample;
      append(sample, value{0.0}, last.format);
    } catch (const std::runtime_error&) {
      throw std::runtime_error{text.substr(i, end - i + 1) + " needs a format for numbers, such as 8.2f"};
    }
    pieces_.emplace_back();
    i = end;
  }
}

std::vector<std::string> text_pattern::names() const {
  std::vector<std::string> result;
  for (const auto& x : pieces_) {
    if (!x.name.empty()) result.push_back(x.name);
  }
  return result;
}

std::string text_pattern::fill(workspace& space) const {
  std::string text;
  for (const auto& x : pieces_) {
    text += x.literal;
    if (!x.name.empty()) append(text, space.get(x.name), x.format);
  }
  return text;
}

}  // namespace grp::script
