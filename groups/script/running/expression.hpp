#pragma once

// The two small languages inside a script. Both throw `std::runtime_error`.

#include "groups/script/running/workspace.hpp"

namespace grp::script {

/// Arithmetic on named numbers. Copies share their state, so they belong to one thread.
class expression {
 public:
  explicit expression(const std::string& text);

  /// The values that it reads.
  const std::vector<std::string>& names() const;

  double number(workspace& space) const;

  /// Refuses a result that is not whole or not from 0 to `limit`.
  std::size_t count(workspace& space, std::size_t limit) const;

  /// Refuses to decide on a NaN, which would compare as false with everything.
  bool holds(workspace& space) const;

  /// Evaluates it for each cell, with the names `row` and `column` for the position.
  void fill(matrix& cells, workspace& space) const;

 private:
  struct state;
  std::shared_ptr<state> state_;
};

/// A text with placeholders: `{name}`, or `{name:.2f}` with a format for numbers.
class text_pattern {
 public:
  explicit text_pattern(const std::string& text);

  std::vector<std::string> names() const;
  std::string fill(workspace& space) const;

 private:
  struct piece {
    std::string literal;
    /// Empty in the last piece.
    std::string name;
    std::string format;
  };

  std::vector<piece> pieces_;
};

}  // namespace grp::script
