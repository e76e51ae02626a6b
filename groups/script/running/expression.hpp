#pragma once

#include "groups/script/running/workspace.hpp"

namespace grp::script {

/// Arithmetic on named numbers. Copies share their state, so they belong to one thread. Throws
/// `std::runtime_error`.
class expression {
 public:
  explicit expression(const std::string& text);

  /// Whether expressions take this name for a fixed number.
  static bool is_constant(const std::string& name);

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

}  // namespace grp::script
