#pragma once

#include <grp/express/finding.hpp>

#include <absl/functional/function_ref.h>

#include <memory>

#include "express/ir/program.hpp"

namespace grp::express {

class model;

/// Throws input_error, naming `file`, unless its text has the form of configs/errata.toml.
void check_errata_file(const source& file);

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

/// Tells, on one thread, whether a violation is only the effect of a rule's defect.
class second_opinion {
 public:
  second_opinion(errata& known, pass_set passes, const model& population);
  ~second_opinion();

  /// `violated`, or a lasting topic that names the defect if the corrected rule holds.
  /// `evaluate` gives the rule's value on the machine that it is handed.
  const topic& judge(const topic& violated, const code& rule, absl::FunctionRef<value(machine&)> evaluate);

 private:
  struct evaluator;

  errata& known_;
  pass_set passes_;
  const model& population_;
  /// Null for a rule without a defect.
  absl::flat_hash_map<const topic*, std::unique_ptr<topic>> excused_;
  std::unique_ptr<evaluator> evaluator_;
};

}  // namespace grp::express
