#pragma once

#include <grp/express/checker.hpp>

#include "express/check/schema_state.hpp"
#include "express/eval/machine.hpp"
#include "express/report/finding_sink.hpp"
#include "express/rules/names.hpp"
#include "express/rules/second_opinion.hpp"

namespace grp::express {

/// Counts how often each rule has run out of steps within one job. A rule that keeps doing so is
/// given up for the rest of the job, so that an endless loop cannot take a budget for each instance.
class strikes {
 public:
  /// Few jobs can afford more strikes each.
  explicit strikes(std::size_t jobs) : allowed_(std::max<std::size_t>(2, 32 / jobs)) {}

  bool given_up(const code& rule) const {
    return !counts_.empty() && counts_.contains(&rule) && counts_.at(&rule) >= allowed_;
  }
  void note(const code& rule) { ++counts_[&rule]; }

 private:
  std::size_t allowed_;
  absl::flat_hash_map<const code*, std::size_t> counts_;
};

/// What the threads on one model remember together.
struct shared_tables {
  shared_tables(std::size_t routines, std::uint32_t instances)
      : results(routines, instances), watched(routines, instances) {}

  memo_tables results;
  memo_tables watched;  ///< Of the machines that watch for damage.
};

/// Calls any routine once, even a condition that expects a frame kept from candidate to candidate.
value call_alone(machine& m, routine& callee, std::span<const value> arguments);

/// The `subject` of a rule that needs none.
inline std::string no_subject() { return {}; }

/// What every kind of check needs on one thread: a machine, and a way to report.
class inspector {
 public:
  inspector(schema::state& rules, const model& instances, shared_tables& tables,
            const check_options& options);

  /// Directs the findings and costs of the jobs that follow.
  void begin_job(finding_sink& sink, std::size_t jobs_of_kind) {
    sink_ = &sink;
    strikes_ = strikes(jobs_of_kind);
  }

  /// Frees the indexes, and whatever else was kept, unless the last job was of the same work. Returns the
  /// place for what that work keeps between its jobs.
  std::shared_ptr<void>& turn_to(const void* work);

  /// Counts a finding on an instance, or on the model. `message` is called only if it is listed.
  template <class Message>
  void report(const topic& about, const row* at, Message message) {
    finding* added = sink_->add(about, at != nullptr ? place{at->line, at->index} : place{});
    if (added == nullptr) return;
    if (at != nullptr && at->named) added->instance = at->name;
    if (at != nullptr) added->entity = at->type->name;
    added->message = message();
  }

  const topic& topic_of(finding_kind kind, const code& rule);
  const topic& topic_of(finding_kind kind, const attribute& declared);

  /// Evaluates a WHERE rule, or a global rule's condition, for `self`, and reports on `at` unless
  /// all is well. `subject` names what SELF is, for a type's rule.
  template <class Subject>
  void check_rule(routine& rule, value self, const row& at, Subject subject) {
    const machine::scratch_scope scope(m);
    if (!accepts(rule, evaluate(rule.origin, [&] { return m.call(rule, self); }))) [[unlikely]]
      report_failure(rule, self, at, subject);
    scope.release();
  }

  /// Whether all is well with the rule that has just given this result.
  bool accepts(const routine& rule, value result) const {
    return result.as_logical() != (rule.kind == variant::condition ? logical::yes : logical::no) &&
           m.raised == nullptr;
  }

  void report_failure(const routine& rule, value self, const row& at,
                      absl::FunctionRef<std::string()> subject) {
    report_rule(rule.kind == variant::condition ? finding_kind::global : finding_kind::where, rule.origin,
                &at, subject, [&](machine& other) {
                  routine& same = other.code.compiled(rule.origin, rule.kind);
                  if (same.body == nullptr)
                    return value::of(logical::no);  // A correction has changed its form.
                  const logical result = call_alone(other, same, {&self, 1}).as_logical();
                  return value::of(rule.kind == variant::condition ? !result : result);
                });
  }

  /// Runs one evaluation of a rule on a full budget, unless the rule has been given up.
  template <class Work>
  value evaluate(const code& rule, Work work) {
    m.begin();
    at_hand.store(&rule, std::memory_order_relaxed);
    if (strikes_.given_up(rule) || stop.stop_requested()) [[unlikely]]
      return m.raise(given_up);
    const bool sampled = timed_ && start_timing(rule);
    const value result = work();
    if (sampled) [[unlikely]]
      stop_timing(rule);
    if (m.raised == &faults::out_of_steps || m.raised == &faults::out_of_memory) [[unlikely]]
      strikes_.note(rule);
    return result;
  }

  /// Reports the fault that `m` has raised, or else a violation. Where the model has damage,
  /// `again` repeats the evaluation on a machine that watches for it: a result that rests on a
  /// record which could not be read is only an echo of that record's finding, and is dropped.
  /// It gives the rule's value, which also tells whether the rule holds once an erratum corrects it.
  void report_rule(finding_kind kind, const code& rule, const row* at,
                   absl::FunctionRef<std::string()> subject, absl::FunctionRef<value(machine&)> again);

  /// Adds the costs that were measured since the last call.
  void take_costs(rule_costs& into);

  machine m;
  const model& population;
  /// How other threads see the rule that was begun last, and give up all that follow.
  std::atomic<const code*> at_hand = nullptr;
  std::stop_token stop;
  type_screens& screens;

 private:
  static constexpr fault given_up{
      false, "it was given up after running past its limits on the instances before this"};

  struct cost {
    std::uint64_t evaluations = 0;
    std::chrono::nanoseconds time{};
    std::chrono::nanoseconds taken{};  ///< By `take_costs`.
  };

  /// Returns whether this evaluation is one of those that are timed.
  bool start_timing(const code& rule);
  void stop_timing(const code& rule);

  schema::state& rules_;
  memo_tables& watched_tables_;
  bool timed_;
  std::chrono::steady_clock::time_point started_;
  finding_sink* sink_ = nullptr;
  strikes strikes_{1};
  std::optional<machine> watcher_;
  second_opinion corrected_;
  std::map<std::pair<const void*, finding_kind>, topic> topics_;
  absl::flat_hash_map<const code*, cost> costs_;
  const void* work_ = nullptr;
  std::shared_ptr<void> kept_;  ///< Last, as it may use the machines.
};

}  // namespace grp::express
