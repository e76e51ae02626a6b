#pragma once

#include <grp/express/finding.hpp>

#include <absl/functional/function_ref.h>

#include "express/rules/errata.hpp"

namespace grp::express {

class model;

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
