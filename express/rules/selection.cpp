#include "express/rules/selection.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include "express/rules/names.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

/// What patterns are matched against.
struct subject {
  finding_kind kind;
  std::string rule;
  std::string_view schema_name;
};

std::optional<finding_kind> kind_named(const std::string& pattern) {
  for (auto kind = finding_kind::syntax; kind != finding_kind::not_evaluated;
       kind = static_cast<finding_kind>(static_cast<int>(kind) + 1))
    if (upper_case(name_of(kind)) == upper_case(pattern)) return kind;
  return std::nullopt;
}

bool names(const std::string& pattern, const subject& it) {
  if (const std::optional<finding_kind> kind = kind_named(pattern)) return *kind == it.kind;
  const auto matches = [&](const std::string& name) {
    return !name.empty() && fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
  };
  return matches(it.rule) || matches(it.rule.substr(0, it.rule.find('.'))) ||
         matches(std::string(it.schema_name));
}

bool any_names(const std::vector<std::string>& patterns, const subject& it) {
  return std::ranges::any_of(patterns, [&](const std::string& each) { return names(each, it); });
}

bool selects(const rule_selection& selection, const subject& it) {
  return (selection.only.empty() || any_names(selection.only, it)) && !any_names(selection.skip, it);
}

subject subject_of(finding_kind kind, const code& rule) {
  return {kind, name_of_rule(rule), rule.names->unit->name.text};
}

/// The kind of a rule's violations.
finding_kind kind_of(const dictionary& schema, const code& rule) {
  const auto& unique = schema.all().unique_rules;
  if (std::ranges::any_of(unique, [&](const unique_rule& each) { return each.key == &rule; }))
    return finding_kind::unique;
  return rule.body != nullptr ? finding_kind::global : finding_kind::where;
}

/// A rule that could not be evaluated counts as the kind that it would have given.
subject subject_of(const dictionary& schema, const topic& about) {
  const bool gap = about.kind == finding_kind::not_evaluated;
  if (const code* rule = rule_of(schema, about))
    return subject_of(gap ? kind_of(schema, *rule) : about.kind, *rule);
  return {gap ? finding_kind::attribute : about.kind, about.rule,
          about.kind == finding_kind::header ? "" : schema.root()->name.text};
}

bool names_anything(const std::string& pattern, const dictionary& schema) {
  const auto& codes = schema.all().codes;
  const auto& attributes = schema.all().attributes;
  return kind_named(pattern) ||
         std::ranges::any_of(codes,
                             [&](const code& each) {
                               return !each.owner.empty() &&
                                      names(pattern, subject_of(finding_kind::where, each));
                             }) ||
         std::ranges::any_of(attributes, [&](const attribute& each) {
           return names(
               pattern,
               {finding_kind::attribute, fmt::format("{}.{}", each.owner->name.text, each.name.text), {}});
         });
}

/// Whether the findings may stand for records that were not read.
bool may_hide_records(const finding_group& group, const model& population) {
  const bool of_reader = group.about.rule.empty() && group.about.kind != finding_kind::header;
  const auto between_records = [](const finding& each) { return !each.instance; };
  return of_reader && (population.has_damage() || group.count > group.listed.size() ||
                       std::ranges::any_of(group.listed, between_records));
}

}  // namespace

bool selects(const rule_selection& selection, finding_kind kind, const code& rule) {
  return selection.is_everything() || selects(selection, subject_of(kind, rule));
}

const code* rule_of(const dictionary& schema, const topic& about) {
  const std::string_view name = about.rule;
  const std::size_t dot = name.find('.');
  const bool of_rule = about.kind == finding_kind::where || about.kind >= finding_kind::unique;
  if (!of_rule || name.empty()) return nullptr;
  const std::string_view owner = dot == std::string_view::npos ? "" : name.substr(0, dot);
  const code* found = nullptr;
  // Two schemas may each have a rule of that name; then the text decides.
  for (const code& each : schema.all().codes)
    if (each.owner == owner && each.name.text == name.substr(dot + 1) &&
        (found == nullptr || text_of_rule(each.text) == about.text))
      found = &each;
  return found;
}

void add_gap(findings& all, std::string message) {
  merge(all, {{{finding_kind::not_evaluated, {}, {}}, 1, {{{}, {}, {}, std::move(message)}}}},
        finding_limit::none);
}

void apply_selection(const rule_selection& selection, const model& population, findings& all) {
  if (selection.is_everything()) return;
  std::uint64_t hiding = 0;
  std::erase_if(all, [&](const finding_group& group) {
    if (group.about.kind == finding_kind::not_evaluated && group.about.rule.empty()) return false;
    const subject it = subject_of(population.schema(), group.about);
    if (selects(selection, it)) return false;
    if (!any_names(selection.skip, it) && may_hide_records(group, population)) hiding += group.count;
    return true;
  });
  if (hiding > 0)
    add_gap(all, fmt::format("the file has faults in its text ({}), which may hide records from the selected "
                             "rules; check it without --only to see them",
                             hiding));
  for (const std::string& pattern : selection.only)
    if (!names_anything(pattern, population.schema()))
      add_gap(all, fmt::format("--only {} names no rule and no kind of finding", printable(pattern, 200)));
}

}  // namespace grp::express
