#include "groups/script/running/expression.hpp"

#include <muParser.h>

#include <cmath>
#include <iterator>
#include <numbers>

#include <fmt/core.h>

namespace grp::script {
namespace {

/// muParser would assign, and the condition would then hold for any number but 0.
bool has_lone_equals_sign(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i + 1).starts_with('=') && std::string_view{"=!<>"}.find(text[i]) != text.npos) {
      ++i;
    } else if (text[i] == '=') {
      return true;
    }
  }
  return false;
}

void add_vocabulary(mu::Parser& parser) {
  parser.ClearConst();
  parser.DefineConst("pi", std::numbers::pi);
  parser.DefineFun(
      "floor", +[](double x) { return std::floor(x); });
  parser.DefineFun(
      "ceil", +[](double x) { return std::ceil(x); });
  parser.DefineFun(
      "mod", +[](double x, double y) { return x - y * std::floor(x / y); });
  // XML makes `&&` awkward to write.
  parser.DefineOprt(
      "and", +[](double x, double y) -> double { return x != 0 && y != 0; }, mu::prLAND);
  parser.DefineOprt(
      "or", +[](double x, double y) -> double { return x != 0 || y != 0; }, mu::prLOR);
  // The optimiser reorders arithmetic, which changes how it rounds.
  parser.EnableOptimizer(false);
}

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

struct expression::state {
  std::string text;
  mu::Parser parser;
  std::vector<std::string> names;
  /// The parser reads these, one for each name.
  std::vector<double> inputs;
};

expression::expression(const std::string& text) : state_(std::make_shared<state>()) {
  auto& self = *state_;
  self.text = text;
  auto mistake = [&](const std::string& reason) {
    return std::runtime_error{fmt::format("in the expression {:?}: {}", text.substr(0, 200), reason)};
  };
  if (has_lone_equals_sign(text)) throw mistake("write == to compare");
  try {
    add_vocabulary(self.parser);
    self.parser.SetExpr(text);
    for (const auto& used : self.parser.GetUsedVar()) self.names.push_back(used.first);
    self.inputs.resize(self.names.size());
    for (std::size_t i = 0; i < self.names.size(); ++i) self.parser.DefineVar(self.names[i], &self.inputs[i]);
    self.parser.Eval();
  } catch (const mu::ParserError& failure) {
    throw mistake(failure.GetMsg());
  }
  if (self.parser.GetNumResults() != 1) throw mistake("a comma stands outside a function's arguments");
}

const std::vector<std::string>& expression::names() const { return state_->names; }

double expression::number(workspace& space) const {
  for (std::size_t i = 0; i < names().size(); ++i) state_->inputs[i] = space.number(names()[i]);
  return state_->parser.Eval();
}

std::size_t expression::count(workspace& space, std::size_t limit) const {
  auto result = number(space);
  if (result >= 0 && result <= static_cast<double>(limit) && result == std::floor(result))
    return static_cast<std::size_t>(result);
  throw std::runtime_error{
      fmt::format("{:?} must be a whole number from 0 to {}, not {}", state_->text, limit, result)};
}

bool expression::holds(workspace& space) const {
  auto result = number(space);
  auto is_nan = [](double x) { return std::isnan(x); };
  if (is_nan(result) || std::any_of(state_->inputs.begin(), state_->inputs.end(), is_nan))
    throw std::runtime_error{fmt::format("the condition {:?} meets a NaN", state_->text)};
  return result != 0;
}

void expression::fill(matrix& cells, workspace& space) const {
  double unused = 0;
  double *row = &unused, *column = &unused;
  for (std::size_t i = 0; i < names().size(); ++i) {
    if (names()[i] == "row") {
      row = &state_->inputs[i];
    } else if (names()[i] == "column") {
      column = &state_->inputs[i];
    } else {
      state_->inputs[i] = space.number(names()[i]);
    }
  }
  for (std::size_t i = 0; i < cells.rows; ++i) {
    space.control.checkpoint();
    *row = static_cast<double>(i);
    for (std::size_t j = 0; j < cells.columns; ++j) {
      *column = static_cast<double>(j);
      cells[i][j] = state_->parser.Eval();
    }
  }
}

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
