#include "express/schema/dictionary.hpp"

#include <fmt/core.h>

#include "express/schema/interfaces.hpp"
#include "express/schema/resolver.hpp"
#include "express/support/contains.hpp"
#include "express/support/text.hpp"
#include "express/syntax/parser.hpp"

namespace grp::express {
namespace {

bool holds(const source& file, const char* where) {
  return std::less_equal<>()(file.text().data(), where) &&
         std::less_equal<>()(where, file.text().data() + file.text().size());
}

/// Declarations point into their text for as long as they live, so it must not be a mapping.
source in_memory(const source& file) {
  return file.mapped() ? source::from_text(file.name(), std::string(file.text())) : file;
}

}  // namespace

dictionary::dictionary(schema_sources texts, const schema_finder& find)
    : sources_(std::move(texts)), given_schemas_(sources_.schemas.size()) {
  for (const source& file : sources_.schemas) parse(file);
  for (const source& file : sources_.rules) parse(file);
  for (const source& file : sources_.found) parse(file);
  if (find) find_interfaced_files(find);
  import_interfaces(all_);
  resolve(all_);
  choose_root();
  if (root_ != nullptr) select_governed();
  build_tables();
  unknown_shape_ = &shape_of({});
}

void dictionary::parse(const source& file) {
  files_.push_back(in_memory(file));
  parse_schemas(files_.back().text(), files_.size() - 1, all_);
}

void dictionary::find_interfaced_files(const schema_finder& find) {
  absl::flat_hash_set<symbol> sought;
  for (std::size_t i = 0; i < all_.units.size(); ++i) {  // Grows as files are parsed.
    for (const interface& spec : all_.units[i].interfaces) {
      if (!sought.insert(spec.from.id).second || find_unit(all_, spec.from.id) != nullptr) continue;
      if (const std::optional<source> found = find(spec.from.text, file_of(all_.units[i]))) {
        sources_.found.push_back(*found);
        parse(*found);
      }
    }
  }
}

bool dictionary::is_rule_schema(const schema_unit& unit) const {
  return unit.file >= given_schemas_ && unit.file < given_schemas_ + sources_.rules.size();
}

void dictionary::choose_root() {
  root_ = find_schema(upper_case(sources_.root));
  if (root_ != nullptr) return;
  absl::flat_hash_set<symbol> used;
  for (const schema_unit& unit : all_.units)
    for (const interface& spec : unit.interfaces)
      if (!is_rule_schema(unit)) used.insert(spec.from.id);
  const auto rank = [&](const schema_unit& unit) {
    return std::pair(!used.contains(unit.name.id), unit.names.names.size());
  };
  for (const schema_unit& unit : all_.units)
    if (unit.file < given_schemas_ && (root_ == nullptr || rank(unit) > rank(*root_))) root_ = &unit;
}

/// A rule of another schema applies when all the entities that it is FOR are interfaced (11.4.5).
void dictionary::select_governed() {
  std::vector<const schema_unit*> needed{root_};
  for (const schema_unit& unit : all_.units)
    if (is_rule_schema(unit)) needed.push_back(&unit);
  const auto is_needed = [&](const schema_unit* unit) { return contains(needed, unit); };
  for (std::size_t i = 0; i < needed.size(); ++i) {
    for (const interface& spec : needed[i]->interfaces) {
      const schema_unit* from = find_unit(all_, spec.from.id);
      if (from == nullptr && missing_schema_ == nullptr) missing_schema_ = &spec.from;
      if (from != nullptr && !is_needed(from)) needed.push_back(from);
    }
  }
  for (const text_fault* fault : all_.loose_faults) {
    const auto in_unit = [&](const schema_unit* unit) { return holds(file_of(*unit), fault->where); };
    const auto in_file = [&](const source& file) { return holds(file, fault->where); };
    const auto rule_files = std::span(files_).subspan(given_schemas_, sources_.rules.size());
    if (std::ranges::any_of(needed, in_unit) || std::ranges::any_of(rule_files, in_file))
      loose_faults_.push_back(fault);
  }

  for (const auto& [name, what] : root_->names.names)
    if (const type* named = as_type(what)) keywords_.emplace(name, named);
  absl::flat_hash_set<const type*> interfaced;
  if (!root_->interfaces.empty()) {
    interfaced = interfaced_types(*root_);
    for (const type& each : all_.types)
      if ((each.kind == type_kind::entity || each.kind == type_kind::defined) && interfaced.contains(&each))
        keywords_.emplace(each.name.id, &each);
  }
  for (const algorithm& rule : all_.algorithms) {
    const schema_unit* unit = rule.names.unit;
    if (rule.kind != algorithm_kind::rule || !is_needed(unit)) continue;
    const auto is_interfaced = [&](const identifier& name) {
      return interfaced.contains(as_type(rule.names.find(name.id)));
    };
    if (unit == root_ || is_rule_schema(*unit) || std::ranges::all_of(rule.for_entities, is_interfaced))
      global_rules_.push_back(&rule);
  }
}

void dictionary::build_tables() {
  for (const type& each : all_.types) {
    if (each.kind == type_kind::named) continue;
    const type& base = *each.base;
    const bool defined = each.kind == type_kind::defined;
    tags_.push_back({base.kind, defined && base.kind != type_kind::select && base.kind != type_kind::entity,
                     base.is_aggregate() ? base.element->tag : type_tag{0}, &each});
    if (!defined || each.element->kind != type_kind::enumeration) continue;
    for (const identifier& item : each.element->listed)
      if (const auto [entry, first] = item_types_.emplace(item.id, &each); !first)
        entry->second = all_.simple(type_kind::generic);
  }
  for (const schema_unit& unit : all_.units)
    for (const interface& spec : unit.interfaces)
      for (const interface::item& item : spec.items)
        if (item.alias.id != item.name.id)
          aliases_[as_type(unit.names.find(item.alias.id))].push_back(item.alias.id);
  for (const attribute& each : all_.attributes)
    name_keys_.emplace(each.name.id, static_cast<attribute_key>(key_count()));
  derived_keys_.resize(key_count());
  for (const attribute& each : all_.attributes)
    if (each.kind == attribute_kind::derived) derived_keys_[each.key] = true;
  for (const attribute& each : all_.attributes)
    if (derived_keys_[each.key]) derived_keys_[name_keys_[each.name.id]] = true;
}

const schema_unit* dictionary::find_schema(std::string_view upper_name) const {
  return find_unit(all_, all_.symbols.find(upper_name));
}

const type* dictionary::find_keyword(std::string_view upper_name) const {
  const auto found = keywords_.find(all_.symbols.find(upper_name));
  return found == keywords_.end() ? nullptr : found->second;
}

const type* dictionary::find_qualified(std::string_view schema_name, std::string_view name) const {
  const schema_unit* unit = find_schema(schema_name);
  return unit == nullptr ? nullptr : as_type(unit->names.find(all_.symbols.find(name)));
}

std::vector<std::string> dictionary::qualified_names(const type& named) const {
  std::vector<symbol> spellings{named.name.id};
  if (const auto renamed = aliases_.find(&named); renamed != aliases_.end())
    for (const symbol alias : renamed->second)
      if (!contains(spellings, alias)) spellings.push_back(alias);
  std::vector<std::string> result;
  for (const schema_unit& unit : all_.units)
    for (const symbol spelling : spellings)
      if (as_type(unit.names.find(spelling)) == &named ||
          (&unit == named.names->unit && spelling == named.name.id))
        result.push_back(
            fmt::format("{}.{}", all_.symbols.upper(unit.name.id), all_.symbols.upper(spelling)));
  return result;
}

const type* dictionary::type_of_item(symbol item) const {
  const auto found = item_types_.find(item);
  return found == item_types_.end() ? nullptr : found->second;
}

std::optional<attribute_key> dictionary::key_of_name(symbol name) const {
  const auto found = name_keys_.find(name);
  return found == name_keys_.end() ? std::nullopt : std::optional(found->second);
}

const shape& dictionary::shape_of(std::vector<const entity*> entities) const {
  const auto order = [&](const entity* part) {
    return std::pair(all_.symbols.upper(part->name.id), part->id);
  };
  std::sort(entities.begin(), entities.end(),
            [&](const entity* a, const entity* b) { return order(a) < order(b); });
  entities.erase(std::unique(entities.begin(), entities.end()), entities.end());
  std::vector<const entity*> leaves;
  for (const entity* part : entities) {
    const auto below = [&](const entity* other) { return other != part && other->is_a(*part); };
    if (std::ranges::none_of(entities, below)) leaves.push_back(part);
  }
  const std::lock_guard lock(shapes_mutex_);
  if (shapes_.size() == max_shapes && !shapes_.contains(leaves))
    throw input_error(fmt::format("past the limit of {} different combinations of entities", max_shapes));
  return shapes_.try_emplace(leaves, *this, static_cast<std::uint32_t>(shapes_.size()), leaves).first->second;
}

schema_fault dictionary::locate(const text_fault& fault) const {
  for (const source& file : files_) {
    if (!holds(file, fault.where)) continue;
    const std::string_view before(file.text().data(), fault.where);
    const std::string_view line = before.substr(before.find_last_of("\r\n") + 1);
    return {file.name(), count_line_ends(before) + 1, count_characters(line) + 1, fault.message};
  }
  return {{}, 0, 0, fault.message};
}

std::string dictionary::describe(const text_fault& fault) const {
  const schema_fault found = locate(fault);
  return fmt::format("{}:{}:{}: {}", printable_file_name(found.file), found.line, found.column,
                     found.message);
}

}  // namespace grp::express
