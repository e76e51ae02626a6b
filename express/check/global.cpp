#include "express/check/jobs.hpp"
#include "express/eval/aggregates.hpp"
#include "express/eval/handlers.hpp"
#include "express/ir/walk.hpp"

namespace grp::express {
namespace {

/// A rule on fewer instances than this is not worth compiling just to see whether it splits.
constexpr std::size_t smallest_split = 128;
constexpr std::size_t smallest_range = 32;
constexpr std::size_t most_ranges = 128;

bool has_body(const algorithm& rule) { return !rule.locals.empty() || !rule.statements->operands.empty(); }

/// Calls a routine of a rule's clause with the rule's variables.
value call_with(machine& m, routine& part, value variables) {
  if (m.raised != nullptr) return {};
  return m.call(part, variables.size(), [&](std::size_t i) { return variables.values()[i]; });
}

value variables_of(machine& m, const algorithm& rule) {
  return has_body(rule) ? m.call(m.code.find(*rule.compiled), value{}) : value::empty(value_kind::list);
}

/// A clause's condition on one machine. It keeps what is the same for every candidate.
class candidate_test {
 public:
  candidate_test(machine& m, const code& clause, value variables)
      : m_(m),
        condition_(m.code.compiled(clause, variant::condition)),
        frame_(condition_.frame_size),
        outer_pins_(m.pins++),
        in_body_(m.raised) {
    if (in_body_ == nullptr) std::copy_n(variables.values(), variables.size(), frame_.begin());
    for (const slot_number slot : condition_.invariants) frame_[slot] = not_yet_hoisted;
  }
  candidate_test(const candidate_test&) = delete;
  candidate_test& operator=(const candidate_test&) = delete;
  ~candidate_test() { m_.pins = outer_pins_; }

  value offends(value candidate) {
    if (in_body_ != nullptr) return m_.raise(*in_body_);
    frame_[condition_.parameters - 1] = candidate;
    return evaluate(*condition_.body, m_, frame_.data());
  }

 private:
  machine& m_;
  const routine& condition_;
  std::vector<value> frame_;
  std::uint32_t outer_pins_;
  const fault* in_body_;
};

/// The variables of a rule once its body has run, or the fault that stopped it.
struct rule_state {
  rule_state(inspector& worker, const algorithm& rule) {
    machine& m = worker.m;
    const auto is_known = [&](const identifier& name) { return rule.names.find<entity>(name.id) != nullptr; };
    sound = rule.compiled->fault == nullptr && std::ranges::all_of(rule.for_entities, is_known);
    variables = worker.evaluate(*rule.compiled, [&] {
      return sound ? variables_of(m, rule) : m.call(m.code.find(*rule.compiled), value{});
    });
    raised = m.raised;
    if (raised == nullptr) std::for_each_n(variables.values(), variables.size(), seal);
  }

  bool sound;  ///< Whether its text has no fault.
  value variables;
  const fault* raised;
};

/// One clause of a rule on one thread. What all its parts need is computed once, when it is made.
class clause_check {
 public:
  clause_check(inspector& worker, const code& clause, const rule_state& state)
      : worker_(worker), m_(worker.m), clause_(clause), state_(state), raised_(state.raised) {
    if (raised_ != nullptr) return;
    if (m_.code.compiled(clause_, variant::source).body != nullptr) form_ = variant::source;
    result_ = worker_.evaluate(clause_,
                               [&] { return call_with(m_, m_.code.find(clause_, form_), state_.variables); });
    raised_ = m_.raised;
    if (raised_ == nullptr && form_ == variant::source && result_.is_aggregate() && result_.size() > 0)
      condition_.emplace(m_, clause_, state_.variables);
  }

  /// Takes part `part` of `parts` of the candidates. The first part reports on the clause as a whole.
  void run(std::size_t part, std::size_t parts) {
    if (condition_)
      test_candidates(*condition_, result_.size() * part / parts, result_.size() * (part + 1) / parts);
    if (part > 0 || (raised_ == nullptr && (form_ == variant::source || result_.as_logical() != logical::no)))
      return;
    m_.raised = raised_;
    report(nullptr, [&](machine& other) {
      const value variables = state_.sound ? variables_of(other, *clause_.body) : value{};
      return state_.raised != nullptr ? variables
                                      : call_with(other, other.code.find(clause_, form_), variables);
    });
  }

 private:
  void report(const row* at, absl::FunctionRef<value(machine&)> again) {
    worker_.report_rule(finding_kind::global, clause_, at, no_subject, again);
  }

  void report_candidate(value candidate) {
    const row* at = candidate.is(value_kind::instance) ? &candidate.instance() : nullptr;
    report(at, [&](machine& other) {
      // A correction that has changed the clause's form says nothing about one candidate.
      if (other.code.compiled(clause_, variant::condition).body == nullptr) return value::of(logical::no);
      std::optional<candidate_test>& again = other.code.watches() ? watched_ : corrected_;
      if (!again) again.emplace(other, clause_, variables_of(other, *clause_.body));
      if (at != nullptr && at->damaged) other.meet_damage();
      return value::of(!again->offends(candidate).as_logical());
    });
  }

  /// Each candidate has a budget of its own, so the result is the same however they are divided.
  void test_candidates(candidate_test& condition, std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) {
      const value candidate = m_.next_element(result_, i);
      if (candidate.is_unset()) continue;
      const machine::scratch_scope scope(m_);
      const value offends = worker_.evaluate(clause_, [&] { return condition.offends(candidate); });
      if (m_.raised != nullptr || offends.as_logical() == logical::yes) report_candidate(candidate);
      scope.release();
    }
  }

  inspector& worker_;
  machine& m_;
  const code& clause_;
  rule_state state_;
  const fault* raised_;
  variant form_ = variant::main;
  value result_{};  ///< The candidates, or the clause's own value where its form names none.
  std::optional<candidate_test> condition_;
  std::optional<candidate_test> watched_;
  std::optional<candidate_test> corrected_;
};

void check_whole_rule(inspector& worker, const algorithm& rule) {
  worker.turn_to(&rule);
  const machine::scratch_scope scope(worker.m);
  const rule_state state(worker, rule);
  if (state.raised != nullptr && rule.clauses.empty())
    worker.report_rule(finding_kind::global, *rule.compiled, nullptr, no_subject,
                       [](machine&) { return value{}; });
  for (const code* clause : rule.clauses) clause_check(worker, *clause, state).run(0, 1);
  scope.release();
}

/// What a thread keeps from one part of a clause to the next.
struct clause_in_hand {
  clause_in_hand(inspector& worker, const code& clause)
      : scope(worker.m), check(std::in_place, worker, clause, rule_state(worker, *clause.body)) {}
  clause_in_hand(const clause_in_hand&) = delete;
  ~clause_in_hand() {
    check.reset();
    scope.release();
  }

  machine::scratch_scope scope;
  std::optional<clause_check> check;
};

void check_part(inspector& worker, const code& clause, std::size_t part, std::size_t parts) {
  std::shared_ptr<void>& kept = worker.turn_to(&clause);
  if (kept == nullptr) kept = std::make_shared<clause_in_hand>(worker, clause);
  static_cast<clause_in_hand*>(kept.get())->check->run(part, parts);
  if (worker.stop.stop_requested()) kept.reset();  // The stop may have cut short what it holds.
}

/// The instances that a rule is FOR, or 0 if it should run whole. Statements may take most of a rule's
/// time, and every thread would have to run them.
std::size_t divisible_size(const algorithm& rule, program& routines, const model& population) {
  if (rule.compiled->fault != nullptr || !rule.statements->operands.empty()) return 0;
  std::size_t size = 0;
  for (const identifier& name : rule.for_entities) {
    const entity* listed = rule.names.find<entity>(name.id);
    if (listed == nullptr) return 0;
    size += population.extent_size(*listed);
  }
  const auto has_candidates = [&](const code* clause) {
    return routines.compiled(*clause, variant::source).body != nullptr;
  };
  return size >= smallest_split && (rule.locals.empty() || std::ranges::any_of(rule.clauses, has_candidates))
             ? size
             : 0;
}

/// Whether a condition may cost more than finding its candidates, which each thread does for itself.
bool is_worth_dividing(const node& condition) {
  return any_node(condition, [](const node& each) {
    return each.callee != nullptr || each.kind == op::query || each.kind == op::count;
  });
}

/// Whether a condition goes through an extent, other than as a last resort.
bool reads_extent(const node& tree) {
  if (tree.kind == op::attempt) return reads_extent(tree[0]);
  return tree.kind == op::extent ||
         std::ranges::any_of(tree.operands, [](const node* each) { return reads_extent(*each); });
}

/// Whether it needs nothing but its candidate, as a WHERE rule does.
bool is_local(const routine& condition) {
  return condition.parameters == 1 && condition.invariants.empty() && !reads_extent(*condition.body);
}

}  // namespace

std::vector<local_clause> add_global_jobs(std::vector<job>& jobs, program& routines, const model& population,
                                          const rule_selection& selection) {
  std::vector<local_clause> local;
  std::vector<job> ranges;
  const auto is_selected = [&](const code* clause) {
    return selects(selection, finding_kind::global, *clause);
  };
  for (const algorithm* rule : population.schema().global_rules()) {
    if (!rule->clauses.empty() && std::ranges::none_of(rule->clauses, is_selected)) continue;
    const std::size_t listed = divisible_size(*rule, routines, population);
    if (listed == 0) {
      jobs.push_back({[rule](inspector& worker) { check_whole_rule(worker, *rule); }});
      continue;
    }
    for (const code* clause : rule->clauses) {
      if (!is_selected(clause)) continue;
      const node* source = routines.compiled(*clause, variant::source).body;
      std::size_t size = 0;
      if (source != nullptr && source->kind != op::extent) {
        if (is_worth_dividing(*routines.compiled(*clause, variant::condition).body)) size = listed;
      } else if (source != nullptr) {
        size = population.extent_size(*source->of_entity);
        if (size > 0 && is_local(routines.compiled(*clause, variant::condition))) {
          local.push_back({source->of_entity, &routines.find(*clause, variant::condition)});
          continue;
        }
      }
      const std::size_t parts = std::clamp<std::size_t>(size / smallest_range, 1, most_ranges);
      for (std::size_t part = 0; part < parts; ++part)
        (parts == 1 ? jobs : ranges)
            .push_back({[=](inspector& worker) { check_part(worker, *clause, part, parts); }, parts});
    }
  }
  // What cannot be divided goes first, so that the rest can fill the time beside it.
  jobs.insert(jobs.end(), ranges.begin(), ranges.end());
  return local;
}

}  // namespace grp::express
