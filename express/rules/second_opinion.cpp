#include "express/rules/second_opinion.hpp"

#include "express/eval/machine.hpp"

namespace grp::express {

struct second_opinion::evaluator {
  evaluator(program& routines, const model& population)
      : tables(routines.capacity(), population.size()), m(routines, &population, &tables) {}

  memo_tables tables;
  machine m;
};

second_opinion::second_opinion(errata& known, pass_set passes, const model& population)
    : known_(known), passes_(passes), population_(population) {}
second_opinion::~second_opinion() = default;

const topic& second_opinion::judge(const topic& violated, const code& rule,
                                   absl::FunctionRef<value(machine&)> evaluate) {
  auto excused = excused_.find(&violated);
  if (excused == excused_.end()) {
    const std::string* defect = known_.defect_of(rule);
    excused = excused_.emplace(&violated, nullptr).first;
    if (defect != nullptr)
      excused->second = std::make_unique<topic>(topic{violated.kind, violated.rule, violated.text, *defect});
  }
  if (excused->second == nullptr) return violated;
  if (evaluator_ == nullptr) evaluator_ = std::make_unique<evaluator>(known_.corrected(passes_), population_);
  machine& m = evaluator_->m;
  const machine::scratch_scope scope(m);
  m.begin();
  const bool holds = evaluate(m).as_logical() != logical::no && m.raised == nullptr;
  scope.release();
  return holds ? *excused->second : violated;
}

}  // namespace grp::express
