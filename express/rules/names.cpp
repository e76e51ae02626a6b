#include "express/rules/names.hpp"

#include <fmt/core.h>

#include "express/support/text.hpp"
#include "express/syntax/lexer.hpp"

namespace grp::express {
namespace {

constexpr std::size_t longest_rule_text = 2000;

}  // namespace

std::string name_of_rule(const code& rule) {
  return rule.owner.empty() ? std::string(rule.name.text)
                            : fmt::format("{}.{}", rule.owner, printable(rule.name.text, 200));
}

std::string text_of_rule(std::string_view written) {
  return printable(without_remarks(written), longest_rule_text);
}

}  // namespace grp::express
