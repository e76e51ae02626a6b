#include "groups/script/running/expression.hpp"

#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

namespace grp::script {
namespace {

const std::map<std::string, double> constants{{"false", 0}, {"pi", std::numbers::pi}, {"true", 1}};

constexpr std::size_t cells_between_checkpoints = 4096;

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
  for (const auto& [name, number] : constants) parser.DefineConst(name, number);
  parser.DefineFun(
      "not", +[](double x) -> double { return x == 0; });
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

bool expression::is_constant(const std::string& name) { return constants.contains(name); }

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
  for (std::size_t i = 0, done = 0; done < cells.cells.size(); ++i) {
    *row = static_cast<double>(i);
    for (std::size_t j = 0; j < cells.columns; ++j, ++done) {
      if (done % cells_between_checkpoints == 0) space.control.checkpoint();
      *column = static_cast<double>(j);
      cells[i][j] = state_->parser.Eval();
    }
  }
}

}  // namespace grp::script
