#pragma once

#include "express/model/cell.hpp"
#include "express/part21/scanner.hpp"
#include "express/schema/dictionary.hpp"

namespace grp::express {

/// Reads parameter lists into cells (ISO 10303-21, clauses 6 and 7). It knows the schema's words,
/// but not what type each parameter should have.
class parameter_reader {
 public:
  static constexpr int max_nesting = 64;
  /// Stands where two commas have nothing between them.
  static constexpr cell gap{cell_kind::damaged, 1};

  parameter_reader(scanner& text, const dictionary& schema, arena& memory)
      : text_(text), schema_(schema), memory_(memory), stack_(64), top_(stack_.data()) {}

  /// Starts a record: forgets all cells and problems.
  void reset() {
    top_ = stack_.data();
    restart = nullptr;
    has_gap = false;
    references_ = 0;
  }

  /// Reads a list whose "(" is taken, and adds its cells to `cells()`. A value that is misspelt is
  /// reported and recovered. Returns false, with `problem` set, if the list's structure is broken.
  bool read_list(int depth = 0);

  bool has_references() const { return references_ != 0; }
  std::span<cell> cells() { return {stack_.data(), top_}; }

  /// Takes an entity's or a type's keyword, and gives it in upper case.
  std::string_view take_keyword();

  std::string problem;
  /// Where a string began that ran over a line end: if the record is broken, it may have swallowed others.
  const char* restart = nullptr;
  bool has_gap = false;
  /// Whether any value so far could not be recovered.
  bool has_damage = false;

 private:
  bool read_value(int depth);
  bool read_nested(cell_kind kind, type_tag tag, int depth);
  bool read_typed(std::string_view keyword, int depth);
  bool read_string();
  bool read_plain_number();
  bool read_irregular(int depth);
  bool read_delimited(char closing);

  cell name(std::string_view token);
  cell number(std::string_view token);
  cell enumeration(std::string_view item);
  cell binary(std::string_view digits);
  cell text(cell_kind kind, std::string_view bytes);
  /// Names and labels repeat, so a short string shares the memory of a recent equal one.
  cell shared_string(std::string_view bytes);
  cell damaged(finding_kind kind, std::string message);
  std::string_view fold_case(std::string_view keyword);
  bool fail(std::string_view expected);

  void push(cell parameter) {
    if (top_ == stack_.data() + stack_.size()) [[unlikely]] {
      stack_.resize(stack_.size() * 2);
      top_ = stack_.data() + stack_.size() / 2;
    }
    *top_++ = parameter;
  }

  scanner& text_;
  const dictionary& schema_;
  arena& memory_;
  std::vector<cell> stack_;
  cell* top_;
  std::uint64_t references_ = 0;  ///< Counts those read, to tell which lists hold any.
  std::string folded_;
  std::array<cell, 512> recent_strings_{};
};

}  // namespace grp::express
