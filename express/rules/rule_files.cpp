#include "express/rules/rule_files.hpp"

#include <fmt/core.h>

#include <set>

#include "express/eval/references.hpp"
#include "express/support/text.hpp"
#include "express/syntax/lexer.hpp"

namespace grp::express {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n*-"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n*-") + 1);
}

/// The length of the remark that `text` starts with.
std::size_t remark_length(std::string_view text) {
  if (text.starts_with("--")) return std::min(text.find_first_of("\r\n"), text.size());
  std::size_t end = 2;
  for (int depth = 1; depth > 0 && end < text.size(); ++end) {
    const int change = text.substr(end, 2) == "(*" ? 1 : text.substr(end, 2) == "*)" ? -1 : 0;
    depth += change;
    end += change != 0 ? 1 : 0;
  }
  return end;
}

/// The last remark between two tokens: one in brackets, or a run of `--` lines. One that ends the
/// line of the token before belongs to that token.
std::string last_remark(std::string_view gap) {
  std::string remark;
  bool in_run = false;
  for (bool first_line = true; !gap.empty();) {
    const std::size_t start = std::min(gap.find_first_of("-("), gap.size());
    const std::size_t line_ends = count_line_ends(gap.substr(0, start));
    gap.remove_prefix(start);
    if (gap.empty()) break;
    const std::string_view whole = gap.substr(0, remark_length(gap));
    gap.remove_prefix(whole.size());
    first_line = first_line && line_ends == 0;
    if (first_line && count_line_ends(gap) > 0) continue;
    const bool tail = whole.starts_with("--");
    if (!std::exchange(in_run, tail) || !tail || line_ends > 1) remark.clear();
    const std::string_view words = trimmed(whole.substr(2, whole.size() - (tail ? 2 : 4)));
    remark.append(remark.empty() || words.empty() ? "" : " ").append(words);
  }
  return printable(remark, 1000);
}

/// A test for 'IFC4.IfcWall' or 'IFC4.IFCWAL' is FALSE for every instance, and so passes for a rule that
/// holds.
void add_misspelt_names(const dictionary& schema, const source& file, std::vector<std::string>& messages) {
  symbol_table scratch;
  for (lexer tokens(file.text(), scratch); !tokens.at_end(); tokens.take()) {
    const token& next = tokens.current();
    if (next.literal != op::string_literal || tokens.following().text == "+") continue;
    const std::string_view written = next.text.substr(1, next.text.size() - 2);
    const std::string name = upper_case(written);
    const std::size_t dot = name.find('.');
    if (dot == std::string::npos || dot + 1 == name.size() ||
        schema.find_schema(name.substr(0, dot)) == nullptr)
      continue;
    const bool is_role = name.find('.', dot + 1) != std::string::npos;
    const bool exists = is_role ? find_role(schema, name).through != nullptr
                                : schema.find_qualified(name.substr(0, dot), name.substr(dot + 1)) != nullptr;
    if (exists && (is_role || name == written)) continue;
    const std::string_view before(file.text().data(), next.text.data());
    messages.push_back(fmt::format(
        "{}:{}: '{}' {}", printable_file_name(file.name()), count_line_ends(before) + 1,
        printable(written, 200),
        exists ? "matches no type, as TYPEOF gives names in upper case" : "names nothing in its schema"));
    return;
  }
}

}  // namespace

std::string remark_before(const dictionary& schema, const code& clause) {
  const schema_unit& unit = *clause.names->unit;
  if (clause.body == nullptr || !schema.is_rule_schema(unit)) return {};
  const char* rule_name = clause.body->compiled->name.text.data();
  const char* clause_start = (clause.name ? clause.name.text : clause.text).data();
  symbol_table scratch;
  std::string remark;
  bool inside = false;
  for (lexer tokens(schema.file_of(unit).text(), scratch); !tokens.at_end(); tokens.take()) {
    const char* here = tokens.current().text.data();
    const bool opens = tokens.following().text.data() == rule_name;
    inside = inside || opens;
    const bool leads = inside && tokens.at(symbol::kw_WHERE) && clause.body->clauses.size() == 1;
    if (!opens && !leads && here != clause_start) continue;
    if (std::string found = last_remark({tokens.previous_end(), here}); !found.empty())
      remark = std::move(found);
    if (here == clause_start) break;
  }
  return remark;
}

std::vector<std::string> idle_rule_files(const dictionary& schema) {
  std::vector<std::string> messages;
  if (schema.sources().rules.empty()) return messages;
  std::set<std::string> with_rules;
  for (const algorithm* rule : schema.global_rules()) {
    const source& file = schema.file_of(*rule->names.unit);
    if (!schema.is_rule_schema(*rule->names.unit)) continue;
    with_rules.insert(file.name());
    for (const identifier& name : rule->for_entities) {
      const entity* listed = rule->names.find<entity>(name.id);
      if (listed == nullptr ||
          schema.find_keyword(schema.all().symbols.upper(listed->name.id)) == listed->as_type)
        continue;
      messages.push_back(fmt::format("{}: rule {} is for {} of schema {}, but the model's schema is {}",
                                     printable_file_name(file.name()), rule->compiled->name.text, name.text,
                                     listed->names->unit->name.text, schema.root()->name.text));
      break;
    }
  }
  for (const source& file : schema.sources().rules) {
    add_misspelt_names(schema, file, messages);
    if (!with_rules.contains(file.name()))
      messages.push_back(fmt::format("{} has no RULE; only the global rules of a rule schema are applied",
                                     printable_file_name(file.name())));
  }
  return messages;
}

}  // namespace grp::express
