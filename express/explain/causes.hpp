#pragma once

// Finds the values that decided a rule, by evaluating its parts as they are written. It uses no
// optimisation pass, so that the answer depends on none.

#include "express/eval/machine.hpp"

namespace grp::express {

class expression_lowering;

/// An entity's WHERE rule or a global rule's clause, compiled part by part. Threads may share it.
class rule_probe {
 public:
  /// `plain` is a program without passes.
  rule_probe(program& plain, const code& rule);

 private:
  friend class cause_finder;

  struct part {
    const ast* written = nullptr;
    const node* compiled = nullptr;
    std::string text;  ///< Empty unless its value is worth showing.
    std::vector<part> parts;
    slot_number element = 0;  ///< Of a query.
    bool is_subject = false;  ///< It names the instance that the finding is on.
  };

  part split(expression_lowering& lowering, const ast& tree, int depth);
  void add_parts(expression_lowering& lowering, part& into, const ast& tree, int depth);

  program& plain_;
  const code& rule_;
  routine routine_;
  /// The query of a global rule whose elements are the instances of its findings.
  const ast* offenders_ = nullptr;
  std::optional<part> whole_;  ///< Absent if the rule has a fault.
};

/// Explains a run of one rule's outcomes. They share an allowance of steps, so that a costly rule
/// gets fewer values, and never a long wait.
class cause_finder {
 public:
  cause_finder(const rule_probe& probe, const model& population);

  /// Statements such as "OverallWidth is 0.76". `at` is null for a finding on the whole model.
  std::vector<std::string> find(const row* at);

 private:
  using part = rule_probe::part;
  /// Which element of a query tells most.
  enum class telling { match, mismatch };

  void visit(const part& it, telling wanted, bool typed);
  void visit_query(const part& it, telling wanted);
  std::optional<value> value_of(const part& it);
  void state(std::string fact);
  const part* offender_query(const part& it) const;

  const rule_probe& probe_;
  machine m_;
  std::vector<value> frame_;
  std::int64_t allowance_;
  bool usable_;
  std::vector<std::string> facts_;
};

}  // namespace grp::express
