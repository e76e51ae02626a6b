#include "express/check/inspector.hpp"

#include <fmt/core.h>

#include "express/eval/handlers.hpp"
#include "express/support/contains.hpp"

namespace grp::express {
namespace {

/// Reading the clock costs as much as a short rule, so frequent rules are timed only now and then.
constexpr std::uint64_t always_timed = 256;
constexpr int sampling_interval = 17;

}  // namespace

inspector::inspector(schema::state& rules, const model& instances, shared_tables& tables,
                     const check_options& options)
    : m(rules.compiled_with(options.passes), &instances, &tables.results),
      population(instances),
      screens(rules.screens_for(m.code)),
      rules_(rules),
      watched_tables_(tables.watched),
      timed_(options.timed),
      corrected_(rules.corrections, options.passes, instances) {}

std::shared_ptr<void>& inspector::turn_to(const void* work) {
  if (std::exchange(work_, work) != work) {
    kept_.reset();
    m.lookups.clear();
  }
  return kept_;
}

value call_alone(machine& m, routine& callee, std::span<const value> arguments) {
  const std::vector<slot_number>& kept = m.code.compiled(callee).invariants;
  const std::uint32_t pins = m.pins;
  const value result = m.call(callee, callee.frame_size, [&](std::size_t i) {
    if (contains(kept, i)) return not_yet_hoisted;
    return i < arguments.size() ? arguments[i] : value{};
  });
  m.pins = pins;
  return result;
}

const topic& inspector::topic_of(finding_kind kind, const code& rule) {
  const auto [entry, fresh] = topics_.try_emplace({&rule, kind});
  if (fresh) entry->second = {kind, name_of_rule(rule), text_of_rule(rule.text)};
  return entry->second;
}

const topic& inspector::topic_of(finding_kind kind, const attribute& declared) {
  const auto [entry, fresh] = topics_.try_emplace({&declared, kind});
  if (fresh)
    entry->second = {kind, fmt::format("{}.{}", declared.owner->name.text, declared.name.text),
                     text_of_rule(declared.text)};
  return entry->second;
}

void inspector::report_rule(finding_kind kind, const code& rule, const row* at,
                            absl::FunctionRef<std::string()> subject,
                            absl::FunctionRef<value(machine&)> again) {
  const fault* problem = m.raised;
  if (population.has_damage() && problem != &given_up) {
    // Always with every pass, so that what is read does not depend on the user's choice of them.
    machine& other = watcher_ ? *watcher_
                              : watcher_.emplace(rules_.compiled_with(pass_set::all(), true), &population,
                                                 &watched_tables_);
    const machine::scratch_scope scope(other);
    other.begin();
    again(other);
    scope.release();
    if (other.raised == &faults::damage) return;
  }
  const topic& about = problem != nullptr ? topic_of(finding_kind::not_evaluated, rule)
                                          : corrected_.judge(topic_of(kind, rule), rule, again);
  report(about, at, [&] {
    std::string message = subject();
    if (problem != nullptr)
      return fmt::format("{} could not be evaluated{}{}: {}", about.rule, message.empty() ? "" : " for ",
                         message, problem->message);
    return message.append(message.empty() ? "violates " : " violates ").append(about.rule);
  });
}

bool inspector::start_timing(const code& rule) {
  const std::uint64_t earlier = costs_[&rule].evaluations++;
  if (earlier >= always_timed && earlier % sampling_interval != 0) return false;
  started_ = std::chrono::steady_clock::now();
  return true;
}

void inspector::stop_timing(const code& rule) {
  const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - started_;
  cost& spent = costs_[&rule];
  // A long one stands only for itself: it is a rare case, or the thread was kept waiting.
  const bool is_typical = spent.evaluations > always_timed &&
                          time < spent.time / static_cast<std::int64_t>(spent.evaluations) * 1000;
  spent.time += time * (is_typical ? sampling_interval : 1);
}

void inspector::take_costs(rule_costs& into) {
  for (auto& [rule, spent] : costs_)
    if (spent.time != spent.taken)
      into[name_of_rule(*rule)] += spent.time - std::exchange(spent.taken, spent.time);
}

}  // namespace grp::express
