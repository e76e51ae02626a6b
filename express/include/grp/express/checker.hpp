#pragma once

#include <grp/express/finding.hpp>
#include <grp/express/schema.hpp>
#include <grp/express/selection.hpp>

#include <chrono>
#include <map>
#include <stop_token>

namespace grp::express {

struct check_options {
  /// Without any pass, evaluation follows the schema's text to the letter.
  pass_set passes = pass_set::all();
  finding_limit limit = finding_limit::none;
  /// Whether to measure what each rule costs.
  bool timed = false;
  rule_selection selection = {};
  /// Whether findings of a rule's known defect are errors, not warnings.
  bool strict = false;
};

/// What a model's header section says, and what is wrong in it.
struct header_summary {
  std::vector<std::string> schema_names;
  findings found;
};

/// Throws input_error if the file is of a known format other than Part 21.
header_summary check_header(const source& model_text, finding_limit limit);

/// A run of a model's jobs. A job is a range of instances, a range of a global rule's candidates, a
/// whole global rule, or a hash partition of a UNIQUE rule. The same model, schema and options give
/// the same jobs in any process, and a task may run any number of times.
struct task {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

/// Thread time by rule.
using rule_costs = std::map<std::string, std::chrono::nanoseconds>;

struct task_result {
  findings found;
  rule_costs costs;
};

/// A model in memory, ready to be checked. Reading and `run` use the threads of the caller's oneTBB
/// arena. A full result is the header's findings, `reading_findings` and those of every task, merged
/// and then reviewed.
class checker {
 public:
  /// Throws input_error past a limit, or if the schema is not whole enough to use.
  checker(const schema& rules, const source& model_text, check_options options = {});
  checker(checker&&) noexcept;
  ~checker();

  std::uint64_t instances() const;
  const findings& reading_findings() const;

  /// Divides all jobs into at most `most` tasks.
  std::vector<task> plan(std::size_t most) const;
  /// Thread-safe. Throws std::runtime_error soon after a stop is requested.
  task_result run(task work, const std::stop_token& stop = {}) const;
  /// A rule that some thread is evaluating, or nothing. Thread-safe.
  std::string running_rule() const;

  /// Leaves out what is not selected, trims the rest, and explains each finding that stays listed.
  void review(findings& all, const source& model_text) const;
  /// The full result, on this process alone.
  findings check_all(const source& model_text) const;
  /// For people: an instance, what it uses, what uses it, and each rule's outcome for it. It checks
  /// the whole model. Throws input_error if there is no such instance.
  std::string describe(std::uint64_t instance, const source& model_text) const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// Every finding of a model, on this process alone.
findings check(const schema& rules, const source& model_text, check_options options = {});

}  // namespace grp::express
