#include "express/library/configs.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "express/support/contains.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

constexpr std::string_view catalogue_text =
#include "catalogue.toml.inc"
    ;
constexpr std::string_view errata_text =
#include "errata.toml.inc"
    ;
constexpr std::string_view objects_text =
#include "objects.toml.inc"
    ;

using member = toml::node_view<const toml::node>;

/// The version in `{ 1 0 10303 part version ... }`.
std::optional<std::int64_t> version_in(std::string_view identifier) {
  const std::size_t standard = identifier.find("10303", identifier.find('{'));
  if (standard == std::string_view::npos) return std::nullopt;
  std::istringstream numbers{std::string(identifier.substr(standard))};
  std::int64_t number = 0;
  return numbers >> number >> number >> number ? std::optional(number) : std::nullopt;
}

std::string text_of(member item) { return item.value_or(std::string()); }

std::vector<member> elements_of(member list) {
  std::vector<member> result;
  if (list.is_array())
    for (const toml::node& item : *list.as_array()) result.emplace_back(item);
  return result;
}

template <class T = std::string>
std::vector<T> list_of(member list) {
  std::vector<T> result;
  for (const member item : elements_of(list)) result.push_back(item.value_or(T()));
  return result;
}

/// Nothing unless it has all that it needs, and no other members.
std::optional<erratum> erratum_in(member entry) {
  erratum result{list_of(entry["schemas"]),
                 text_of(entry["rule"]),
                 printable(text_of(entry["reason"]), 2000),
                 text_of(entry["function"]),
                 {}};
  for (const member pair : elements_of(entry["replace"])) {
    if (text_of(pair[0]).empty() || !pair[1].is_string() || pair[2]) return std::nullopt;
    result.replacements.emplace_back(text_of(pair[0]), text_of(pair[1]));
  }
  const auto is_hash = [](const std::string& text) {
    return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
  };
  if (result.schemas.empty() || !std::ranges::all_of(result.schemas, is_hash) ||
      result.rule.find('.') == std::string::npos || result.reason.empty() || result.replacements.empty() ||
      entry.as_table()->size() != (result.function.empty() ? 4 : 5))
    return std::nullopt;
  return result;
}

}  // namespace

const std::vector<published_schema>& published_schemas() {
  static const std::vector<published_schema> all = [] {
    const toml::table catalogue = toml::parse(catalogue_text);
    std::vector<published_schema> entries;
    for (const member entry : elements_of(catalogue["schema"]))
      entries.push_back(
          {text_of(entry["file"]), text_of(entry["edition"]), list_of(entry["names"]),
           list_of<std::int64_t>(entry["versions"]), list_of(entry["nearest_for"]),
           text_of(catalogue["sources"][text_of(entry["source"])]) + "/" + text_of(entry["path"]),
           text_of(entry["sha256"])});
    return entries;
  }();
  return all;
}

std::vector<catalogue_match> catalogue_matches(std::string_view identifier) {
  const std::string name = schema_name_in(identifier);
  const std::optional<std::int64_t> version = version_in(identifier);
  std::vector<catalogue_match> matches;
  for (const published_schema& entry : published_schemas()) {
    const bool named = contains(entry.names, name);
    if (!named && !contains(entry.nearest_for, name)) continue;
    const bool edition = !version || entry.versions.empty() || contains(entry.versions, *version);
    matches.push_back({&entry, named && edition});
  }
  std::stable_partition(matches.begin(), matches.end(),
                        [](const catalogue_match& match) { return match.exact; });
  return matches;
}

bool is_published(std::string_view sha256) {
  return std::any_of(published_schemas().begin(), published_schemas().end(),
                     [&](const published_schema& entry) { return entry.sha256 == sha256; });
}

std::vector<erratum> read_errata(std::string_view text, const std::string& file) {
  std::vector<erratum> result;
  try {
    const toml::table all = toml::parse(text);
    if (all.size() != (all["erratum"].is_array_of_tables() ? 1 : 0))
      throw input_error(fmt::format("{}: an errata file holds only [[erratum]] tables", file));
    for (const member entry : elements_of(all["erratum"])) {
      std::optional<erratum> read = erratum_in(entry);
      if (!read)
        throw input_error(fmt::format(
            "{}:{}: an erratum has schemas = [\"SHA-256 in lower case\"], rule = \"entity.label\", reason, "
            "replace = [[\"wrong\", \"right\"]], and perhaps function",
            file, entry.node()->source().begin.line));
      result.push_back(std::move(*read));
    }
  } catch (const toml::parse_error& error) {
    throw input_error(fmt::format("{}:{}: {}", file, error.source().begin.line, error.description()));
  }
  return result;
}

const std::vector<erratum>& published_errata() {
  static const std::vector<erratum> all = read_errata(errata_text, "errata.toml");
  return all;
}

const object_conventions& published_conventions() {
  static const object_conventions all = [] {
    const toml::table file = toml::parse(objects_text);
    return object_conventions{list_of(file["identifiers"]), list_of(file["names"]), list_of(file["owners"]),
                              list_of(file["links"])};
  }();
  return all;
}

}  // namespace grp::express
