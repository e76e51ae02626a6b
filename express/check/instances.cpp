#include <absl/container/inlined_vector.h>

#include <numeric>

#include "express/check/attributes.hpp"
#include "express/check/inverses.hpp"
#include "express/check/jobs.hpp"
#include "express/check/settled.hpp"

namespace grp::express {
namespace {

constexpr std::size_t smallest_range = 1024;
constexpr std::size_t block_size = 2048;
constexpr std::size_t most_ranges = 512;
/// For fewer instances, running a rule costs less than studying it.
constexpr std::size_t smallest_studied = 64;

/// What there is to check on each instance of a shape.
struct shape_plan {
  struct slot {
    const screen* quick;  ///< Null where redeclarations have a say.
    cell needs_no_check;  ///< `$` or `*` where that is right, and else a damaged cell.
  };
  std::vector<slot> slots;
  std::vector<const member*> inverses;
  std::vector<routine*> rules;
};

/// Whether one instance shows that the whole population passes a rule.
bool passes_as_one(inspector& planner, routine& rule, const model::population& all) {
  machine& m = planner.m;
  if (all.instances.size() < smallest_studied || !m.code.passes().has(pass::type_tests)) return false;
  const value sample = value::of(*all.instances.front().target());
  std::vector<value> frame(m.code.compiled(rule).frame_size + 1);
  frame[0] = sample;
  const machine::scratch_scope scope(m);
  const bool passes =
      same_for_shape(*rule.body, 0, m, frame.data()) &&
      planner.accepts(rule, planner.evaluate(rule.origin, [&] { return m.call(rule, sample); }));
  scope.release();
  return passes;
}

shape_plan plan_for(const model::population& all, inspector& planner, std::span<const local_clause> clauses,
                    const rule_selection& selection) {
  const shape& type = *all.type;
  shape_plan plan;
  for (const member& each : std::span(type.members).first(type.slots)) {
    const auto is_optional = [](const attribute* declared) { return declared->optional; };
    const bool optional = std::ranges::all_of(each.declarations, is_optional);
    const cell_kind blank = each.effective->kind == attribute_kind::derived ? cell_kind::derived
                            : optional                                      ? cell_kind::unset
                                                                            : cell_kind::damaged;
    const bool plain = each.declarations.size() == 1 && blank != cell_kind::derived;
    plan.slots.push_back({plain ? &planner.screens.of(each.effective->declared->tag) : nullptr, cell(blank)});
  }
  for (const member& each : std::span(type.members).subspan(type.slots))
    if (std::ranges::any_of(each.declarations,
                            [&](const attribute* inverse) { return may_fail(*inverse, all); }))
      plan.inverses.push_back(&each);
  for (const entity* part : type.entities)
    for (const code* rule : part->rules)
      if (selects(selection, finding_kind::where, *rule)) plan.rules.push_back(&planner.m.code.find(*rule));
  for (const local_clause& clause : clauses)
    if (type.is(*clause.of)) plan.rules.push_back(clause.offends);
  std::erase_if(plan.rules, [&](routine* rule) { return passes_as_one(planner, *rule, all); });
  return plan;
}

void check_values(inspector& worker, const row& instance, const shape_plan& plan) {
  for (std::uint32_t i = 0; i < plan.slots.size(); ++i) {
    const cell given = instance.cells()[i];
    const shape_plan::slot& slot = plan.slots[i];
    if (given != slot.needs_no_check && (slot.quick == nullptr || !slot.quick->passes(given)))
      check_attribute(worker, instance, i);
  }
  for (const member* inverse : plan.inverses) check_inverse(worker, instance, *inverse);
}

void check_rule(inspector& worker, routine& rule, std::span<const row* const> instances) {
  machine& m = worker.m;
  const node& body = *m.code.compiled(rule).body;
  absl::InlinedVector<value, 16> frame(rule.frame_size);
  for (const row* instance : instances) {
    const machine::scratch_scope scope(m);
    frame[0] = value::of(*instance);
    const value result = worker.evaluate(rule.origin, [&] { return body.eval(body, m, frame.data()); });
    if (!worker.accepts(rule, result)) [[unlikely]]
      worker.report_failure(rule, value::of(*instance), *instance, no_subject);
    scope.release();
  }
}

/// Takes a block that fits the cache, and in it one shape and one rule at a time, so that the
/// processor can predict the way through each.
void check_range(inspector& worker, std::span<const shape_plan> plans, std::size_t first, std::size_t last) {
  const model& population = worker.population;
  std::vector<std::uint32_t> ends;
  std::vector<const row*> by_shape(block_size);
  for (; first < last; first += block_size) {
    const std::size_t end = std::min(first + block_size, last);
    ends.assign(plans.size() + 1, 0);
    for (std::size_t i = first; i < end; ++i)
      if (const row& each = population[i]; !each.damaged) ++ends[population.place_of(*each.type) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (std::size_t i = first; i < end; ++i)
      if (const row& each = population[i]; !each.damaged)
        by_shape[ends[population.place_of(*each.type)]++] = &each;
    for (std::size_t place = 0, start = 0; place < plans.size(); start = ends[place++]) {
      const auto instances = std::span(by_shape).subspan(start, ends[place] - start);
      if (instances.empty()) continue;
      for (const row* each : instances) check_values(worker, *each, plans[place]);
      for (routine* rule : plans[place].rules) check_rule(worker, *rule, instances);
    }
  }
}

}  // namespace

void add_instance_jobs(std::vector<job>& jobs, inspector& planner, std::span<const local_clause> clauses,
                       const rule_selection& selection) {
  const model& population = planner.population;
  auto plans = std::make_shared<std::vector<shape_plan>>();
  for (const model::population& each : population.populations())
    plans->push_back(plan_for(each, planner, clauses, selection));
  const std::size_t size = population.size();
  const std::size_t range = std::max(smallest_range, size / most_ranges + 1);
  for (std::size_t first = 0; first < size; first += range) {
    const auto run = [plans, first, last = std::min(first + range, size)](inspector& worker) {
      worker.turn_to(plans.get());
      check_range(worker, *plans, first, last);
    };
    jobs.push_back({run, (size + range - 1) / range});
  }
}

}  // namespace grp::express
