#pragma once

#include "express/model/model.hpp"
#include "express/part21/parameters.hpp"

namespace grp::express {

/// Reads records into rows (ISO 10303-21, clause 12). Every record that has a name gives a row:
/// one that cannot be trusted is reported once and marked as damaged.
class record_reader {
 public:
  record_reader(scanner& text, const dictionary& schema, arena& memory)
      : text_(text), schema_(schema), memory_(memory), parameters_(text, schema, memory) {}

  /// Reads `#name = ...;` at its "#".
  void read_instance(record_run& into);
  /// Reads `KEYWORD(...);` at its keyword.
  void read_header_record(record_run& into);
  /// Reads `#name = <resource>;` or `@name = <resource>;` of a REFERENCE section.
  void read_external(record_run& into);
  /// Reads and drops a parameter list whose "(" is taken.
  void skip_parameters();

  /// Reports a syntax fault here, and moves to where the next record or section seems to start.
  void resynchronise(std::string problem);

  bool has_damage() const { return has_damage_ || parameters_.has_damage; }

 private:
  /// How the keywords of a record map to a shape. Worked out once for each spelling.
  struct layout {
    const shape* type = nullptr;
    std::string keywords;
    std::string label;                  ///< The entity, for findings.
    std::vector<std::string> parts;     ///< Of a complex record.
    std::vector<std::uint32_t> counts;  ///< The number of parameters of each part.
    std::vector<std::uint32_t> slots;   ///< Where each parameter of a complex record goes.
    finding_kind problem_kind = finding_kind::entity;
    std::string problem;
    bool trusted = true;
  };

  bool read_name();
  void read_body(record_run& into);
  bool read_simple(const layout*& found);
  bool read_complex(const layout*& found);
  const layout& layout_of(std::string_view keywords);
  layout make_layout(std::string_view keywords) const;
  void map_parts(layout& result, const std::vector<const entity*>& parts) const;
  bool fill_irregular(row& added, const layout& found);
  row& add_row(record_run& into, const shape& type);
  void mark_damaged(row& added, record_run& into);

  scanner& text_;
  const dictionary& schema_;
  arena& memory_;
  parameter_reader parameters_;
  absl::flat_hash_map<std::string, std::unique_ptr<layout>> layouts_;
  std::array<const layout*, 512> recent_layouts_{};
  std::string keywords_;                ///< Of a complex record: each after a space.
  std::vector<std::size_t> part_ends_;  ///< In parameters_.cells().
  const char* record_start_ = nullptr;
  std::uint64_t record_line_ = 0;
  bool has_damage_ = false;
};

}  // namespace grp::express
