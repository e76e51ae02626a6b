#include "express/library/catalogue.hpp"

#include <grp/express/schema.hpp>

#include <toml++/toml.h>

#include <algorithm>
#include <optional>
#include <sstream>

namespace grp::express {
namespace {

constexpr std::string_view catalogue_text =
#include "catalogue.inc"
    ;

/// The version in `{ 1 0 10303 part version ... }`.
std::optional<std::int64_t> version_in(std::string_view identifier) {
  const std::size_t standard = identifier.find("10303", identifier.find('{'));
  if (standard == std::string_view::npos) return std::nullopt;
  std::istringstream numbers{std::string(identifier.substr(standard))};
  std::int64_t number = 0;
  return numbers >> number >> number >> number ? std::optional(number) : std::nullopt;
}

template <class T>
bool lists(const toml::table& entry, std::string_view key, const T& wanted) {
  const toml::array* items = entry[key].as_array();
  return items != nullptr && std::any_of(items->begin(), items->end(),
                                         [&](const toml::node& item) { return item.value<T>() == wanted; });
}

}  // namespace

std::vector<catalogue_match> catalogue_matches(std::string_view identifier) {
  static const toml::table catalogue = toml::parse(catalogue_text);
  const std::string name = schema_name_in(identifier);
  const std::optional<std::int64_t> version = version_in(identifier);
  std::vector<catalogue_match> matches;
  for (const toml::node& each : *catalogue["schema"].as_array()) {
    const toml::table& entry = *each.as_table();
    const bool named = lists(entry, "names", name);
    if (!named && !lists(entry, "nearest_for", name)) continue;
    const bool edition = !version || !entry.contains("versions") || lists(entry, "versions", *version);
    matches.push_back({entry["file"].value_or(std::string()), named && edition});
  }
  std::stable_partition(matches.begin(), matches.end(),
                        [](const catalogue_match& match) { return match.exact; });
  return matches;
}

}  // namespace grp::express
