#include "express/check/jobs.hpp"
#include "express/eval/aggregates.hpp"
#include "express/eval/handlers.hpp"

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

/// One clause of a rule whose body has run.
class clause_check {
 public:
  clause_check(inspector& worker, const code& clause, value variables)
      : worker_(worker), m_(worker.m), clause_(clause), variables_(variables) {}

  /// Takes part `part` of `parts` of the candidates.
  void run(std::size_t part, std::size_t parts) {
    routine& source = m_.code.compiled(clause_, variant::source);
    routine& whole = source.body != nullptr ? source : m_.code.find(clause_);
    const value result = worker_.evaluate(clause_, [&] { return call_with(m_, whole, variables_); });
    if (m_.raised != nullptr || (source.body == nullptr && result.as_logical() == logical::no))
      report(nullptr, [&](machine& other) {
        return call_with(other, other.code.find(clause_, whole.kind), variables_of(other, *clause_.body));
      });
    else if (source.body != nullptr && result.is_aggregate() && result.size() > 0)
      test_candidates(result, result.size() * part / parts, result.size() * (part + 1) / parts);
  }

 private:
  void report(const row* at, absl::FunctionRef<value(machine&)> again) {
    worker_.report_rule(
        finding_kind::global, clause_, at, [] { return std::string(); }, again);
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
  void test_candidates(value candidates, std::size_t first, std::size_t last) {
    candidate_test condition(m_, clause_, variables_);
    for (std::size_t i = first; i < last; ++i) {
      const value candidate = m_.next_element(candidates, i);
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
  value variables_;
  std::optional<candidate_test> watched_;
  std::optional<candidate_test> corrected_;
};

void check_whole_rule(inspector& worker, const algorithm& rule) {
  machine& m = worker.m;
  m.lookups.serve(&rule);
  const machine::scratch_scope scope(m);
  const auto is_known = [&](const identifier& name) { return rule.names.find<entity>(name.id) != nullptr; };
  const bool sound = rule.compiled->fault == nullptr && std::ranges::all_of(rule.for_entities, is_known);
  const value variables = worker.evaluate(*rule.compiled, [&] {
    return sound ? variables_of(m, rule) : m.call(m.code.find(*rule.compiled), value{});
  });
  const fault* in_body = m.raised;
  if (in_body != nullptr && rule.clauses.empty())
    worker.report_rule(
        finding_kind::global, *rule.compiled, nullptr, [] { return std::string(); },
        [](machine&) { return value{}; });
  for (const code* clause : rule.clauses) {
    if (in_body == nullptr) {
      clause_check(worker, *clause, variables).run(0, 1);
      continue;
    }
    m.raised = in_body;
    worker.report_rule(
        finding_kind::global, *clause, nullptr, [] { return std::string(); },
        [&](machine& other) { return sound ? variables_of(other, rule) : value{}; });
  }
  scope.release();
}

bool may_split(const algorithm& rule, const model& population) {
  if (rule.compiled->fault != nullptr || has_body(rule)) return false;
  std::size_t size = 0;
  for (const identifier& name : rule.for_entities) {
    const entity* listed = rule.names.find<entity>(name.id);
    if (listed == nullptr) return false;
    size += population.extent_size(*listed);
  }
  return size >= smallest_split;
}

/// Whether a condition goes through an extent, other than as a last resort.
bool reads_extent(const node& tree) {
  if (tree.kind == op::attempt) return reads_extent(tree[0]);
  return tree.kind == op::extent ||
         std::ranges::any_of(tree.operands, [](const node* each) { return reads_extent(*each); });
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
    if (!may_split(*rule, population)) {
      jobs.push_back({[rule](inspector& worker) { check_whole_rule(worker, *rule); }});
      continue;
    }
    for (const code* clause : rule->clauses) {
      if (!is_selected(clause)) continue;
      const node* source = routines.compiled(*clause, variant::source).body;
      const std::size_t size =
          source != nullptr && source->kind == op::extent ? population.extent_size(*source->of_entity) : 0;
      if (size > 0) {
        routine& condition = routines.compiled(*clause, variant::condition);
        if (condition.invariants.empty() && !reads_extent(*condition.body)) {
          local.push_back({source->of_entity, &condition});
          continue;
        }
      }
      const std::size_t parts = std::clamp<std::size_t>(size / smallest_range, 1, most_ranges);
      for (std::size_t part = 0; part < parts; ++part) {
        const auto run = [=](inspector& worker) {
          worker.m.lookups.serve(clause);
          const machine::scratch_scope scope(worker.m);
          clause_check(worker, *clause, value::empty(value_kind::list)).run(part, parts);
          scope.release();
        };
        (parts == 1 ? jobs : ranges).push_back({run, parts});
      }
    }
  }
  // What cannot be divided goes first, so that the rest can fill the time beside it.
  jobs.insert(jobs.end(), ranges.begin(), ranges.end());
  return local;
}

}  // namespace grp::express
