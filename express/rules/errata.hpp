#pragma once

#include <memory>

#include "express/ir/program.hpp"

namespace grp::express {

/// The corrections to one schema's published rules. Nothing is read, hashed or compiled until a rule
/// is violated. Thread-safe. Its functions throw input_error for an erratum that does not fit.
class errata {
 public:
  explicit errata(const dictionary& schema);
  ~errata();

  /// What is wrong with a rule, or null.
  const std::string* defect_of(const code& rule);
  std::vector<known_defect> all();
  /// The schema's routines with every correction made.
  program& corrected(pass_set passes);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace grp::express
