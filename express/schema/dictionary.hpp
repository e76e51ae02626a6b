#pragma once

#include <grp/express/schema.hpp>

#include <map>
#include <mutex>

#include "express/schema/shape.hpp"

namespace grp::express {

/// What a reader of values needs to know of a type, by its tag.
struct tag_info {
  type_kind base = type_kind::generic;
  bool names_values = false;  ///< It is a defined type that TYPEOF shows, and not a select.
  type_tag element = 0;
  const type* declared = nullptr;
};

/// The resolved declarations of a schema and of all it needs, with their look-up tables.
class dictionary {
 public:
  dictionary(schema_sources texts, const schema_finder& find);

  const schema_sources& sources() const { return sources_; }
  const declarations& all() const { return all_; }
  /// Null if the texts hold no schema.
  const schema_unit* root() const { return root_; }
  const source& file_of(const schema_unit& unit) const { return files_[unit.file]; }
  const schema_unit* find_schema(std::string_view upper_name) const;
  bool is_rule_schema(const schema_unit& unit) const;
  /// A schema that the governing one or a rule schema needs, and that was not found.
  const identifier* missing_schema() const { return missing_schema_; }
  /// The faults that may hide a constraint on the model, without any rule to answer for them.
  const std::vector<const text_fault*>& loose_faults() const { return loose_faults_; }
  const std::vector<const algorithm*>& global_rules() const { return global_rules_; }

  /// The entity or defined type that a keyword in a model stands for.
  const type* find_keyword(std::string_view upper_name) const;
  /// The entity or defined type that TYPEOF would call `SCHEMA.NAME`.
  const type* find_qualified(std::string_view schema_name, std::string_view name) const;
  /// Every `SCHEMA.NAME` of a type: one for each schema that can see it.
  std::vector<std::string> qualified_names(const type& named) const;
  /// The type of an enumeration item: GENERIC if several have it, null if none does.
  const type* type_of_item(symbol item) const;

  const std::vector<tag_info>& tags() const { return tags_; }
  std::size_t key_count() const { return all_.attributes.size() + name_keys_.size(); }
  /// The key that finds any attribute of that name.
  std::optional<attribute_key> key_of_name(symbol name) const;
  /// Whether the attribute behind a key is derived in some entity.
  bool may_be_derived(attribute_key key) const { return derived_keys_[key]; }

  /// The shape of these entities and their supertypes. Throws input_error when there are too many.
  const shape& shape_of(std::vector<const entity*> entities) const;
  const shape& unknown_shape() const { return *unknown_shape_; }
  static constexpr std::size_t max_shapes = 10'000;

  /// A place in every shape's `test_results`, while there are any left.
  std::optional<std::uint32_t> number_type_test() const {
    const std::uint32_t number = type_tests_++;
    return number < shape::remembered_tests ? std::optional(number) : std::nullopt;
  }

  schema_fault locate(const text_fault& fault) const;
  /// "file:line:column: message", with the file's name only, so that it reads alike on every node.
  std::string describe(const text_fault& fault) const;

 private:
  void parse(const source& file);
  void find_interfaced_files(const schema_finder& find);
  void choose_root();
  void select_governed();
  void build_tables();

  schema_sources sources_;
  std::vector<source> files_;
  std::size_t given_schemas_;  ///< `files_` holds these, then the rule schemas, then what was found.
  declarations all_;
  const schema_unit* root_ = nullptr;
  const identifier* missing_schema_ = nullptr;
  std::vector<const text_fault*> loose_faults_;
  std::vector<const algorithm*> global_rules_;
  absl::flat_hash_map<symbol, const type*> keywords_;
  absl::flat_hash_map<symbol, const type*> item_types_;
  absl::flat_hash_map<const type*, std::vector<symbol>> aliases_;
  absl::flat_hash_map<symbol, attribute_key> name_keys_;
  std::vector<bool> derived_keys_;
  std::vector<tag_info> tags_;

  mutable std::atomic<std::uint32_t> type_tests_ = 0;
  mutable std::mutex shapes_mutex_;
  mutable std::map<std::vector<const entity*>, shape> shapes_;
  const shape* unknown_shape_ = nullptr;
};

}  // namespace grp::express
