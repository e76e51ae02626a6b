// A query keeps only the elements for which every part of its condition is TRUE. So where one part
// says which elements those can be, the others need not be tried.
//
// - A comparison of key(y) with something else (see matches.cpp) becomes a probe of a hash index on
//   key(y). The whole condition is still tested on what the probe finds.
// - `f(x, y)`, for a function that searches, is solved for y: its solver variant gives the set of
//   all y for which it is TRUE, and is remembered for each x.

#include "express/passes/passes.hpp"

namespace grp::express {
namespace {

bool reads_any(const node& tree, const std::vector<slot_number>& slots) {
  return std::ranges::any_of(slots, [&](slot_number slot) { return reads(tree, slot); });
}

/// A match that wants only constants selects the same each time, and no index would pay.
bool wants_variable(const node& match) {
  return match.kind == op::either ? wants_variable(match[0]) || wants_variable(match[1])
                                  : !free_slots(match[1]).empty();
}

class join_finder {
 public:
  join_finder(program& in, routine& target) : program_(in), target_(target) {
    if (target.kind == variant::condition) loops_.push_back(target.parameters - 1);
  }

  void visit(node*& tree) {
    const bool loops = binds_slot(*tree);
    for (std::size_t i = 0; i < tree->operands.size(); ++i) {
      const bool repeated = loops && (tree->kind == op::repeat ? i < 3 : i > 0);
      if (repeated) loops_.push_back(tree->slot);
      visit(tree->operands[i]);
      if (repeated) loops_.pop_back();
    }
    if (tree->kind == op::query) {
      if (node* solved = solved_query(*tree))
        tree = target_.make(op::attempt, {solved, tree});
      else
        narrow_source(*tree, {{tree->operands[1]}});
    } else if (tree->kind == op::for_each) {
      narrow_source(*tree, guards_of((*tree)[1]));
    } else if (tree->kind == op::repeat) {
      narrow_count(*tree, guards_of((*tree)[0]));
    }
  }

 private:
  /// What must hold for a turn of a loop to matter.
  struct guards {
    std::vector<node*> conditions;
    /// Variables that each turn sets before it reads them. The last turn gives them their final value.
    std::vector<slot_number> temporaries = {};
  };

  /// A loop that does nothing unless some conditions hold is a query too.
  std::vector<node*> conditions_of(std::span<node* const> body) const {
    if (body.size() != 1 || body[0]->kind != op::branch || !(*body[0])[2].operands.empty()) return {};
    const node& branch = *body[0];
    std::vector<node*> conditions{&branch[0]};
    if (may_fault(program_.schema(), branch[0])) return conditions;  // An inner IF absorbs no fault.
    for (node* inner : conditions_of(branch[1].operands)) conditions.push_back(inner);
    return conditions;
  }

  guards guards_of(const node& body) {
    const std::span<node* const> steps = body.operands;
    if (body.kind != op::block || steps.empty()) return {};
    guards result{conditions_of(steps.last(1))};
    for (std::size_t i = steps.size() - 1; i-- > 0;) {
      const node& step = *steps[i];
      if (step.kind != op::assign || !may_grow(target_) || may_fault(program_.schema(), step[0])) return {};
      result.temporaries.push_back(step.slot);
      if (reads_any(step[0], result.temporaries)) return {};
      for (node*& condition : result.conditions)
        condition = substitute(target_, *condition, step.slot, step[0]);
    }
    return result;
  }

  node* solved_query(node& query) {
    if (query[0].kind != op::extent || target_.kind == variant::solve_first ||
        target_.kind == variant::solve_second)
      return nullptr;
    const std::vector<node*> parts = conjuncts(query[1]);
    for (const node* call : parts) {
      if (call->kind != op::call || call->operands.size() != 2) continue;
      const bool second = (*call)[1].is_variable(query.slot);
      const node& known = (*call)[second ? 0 : 1];
      if (!(*call)[second ? 1 : 0].is_variable(query.slot) || reads(known, query.slot)) continue;
      routine& solutions =
          program_.compiled(call->callee->origin, second ? variant::solve_second : variant::solve_first);
      if (solutions.body == nullptr) continue;
      node* all = target_.make_call(op::memo_call, solutions, {one_instance(target_, clone(target_, known))});
      node* result = clone(target_, query);
      result->operands[0] = target_.make(op::restrict_to, {all});
      result->operands[0]->of_entity = query[0].of_entity;
      node* rest = nullptr;
      for (const node* other : parts)
        if (other != call)
          rest = rest == nullptr ? clone(target_, *other)
                                 : target_.make(op::both_hold, {rest, clone(target_, *other)});
      result->operands[1] = rest != nullptr ? rest : target_.make_constant(value::of(logical::yes));
      return result;
    }
    return nullptr;
  }

  /// Whether the same aggregate is likely to be searched again, so that an index pays.
  bool is_searched_again(const node& source) const {
    if (source.kind == op::variable && source.slot < target_.parameters && target_.origin.self == nullptr)
      return true;
    return !loops_.empty() && !reads(source, loops_.back());
  }

  /// A probe of `source` for a loop that tests each `element`, or null.
  node* probe_for(const node& loop, const node& source, const node& element, const guards& tested) {
    if (tested.conditions.empty() || !is_searched_again(source)) return nullptr;
    node* probe = target_.make_in(target_.new_slot(), op::probe, {clone(target_, source)});
    probe->flag = !tested.temporaries.empty();
    const std::vector<slot_number> changing = slots_set_in(loop);
    for (const node* condition : tested.conditions) {
      node* test = clone(target_, *condition);
      rewrite(test, [&](node& each) {
        return equivalent(each, element) ? target_.make_variable(probe->slot) : &each;
      });
      for (node* match : matches_in(program_, target_, *test, probe->slot, changing))
        if (wants_variable(*match)) probe->operands.push_back(match);
    }
    return probe->operands.size() > 1 ? probe : nullptr;
  }

  void narrow_source(node& loop, const guards& tested) {
    node** source = loop.operands.data();
    // In `QUERY(y <* extent - x | ...)`, x can as well be taken from the few that the probe finds.
    if (loop.kind == op::query && loop[0].kind == op::subtract && loop[0][0].kind == op::extent)
      source = loop[0].operands.data();
    if (node* probe = probe_for(loop, **source, *target_.make_variable(loop.slot), tested)) *source = probe;
  }

  /// `REPEAT j := a TO b; IF key(list[j]) = wanted ...` takes only the j that a probe finds.
  void narrow_count(node& loop, const guards& tested) {
    // A WHILE may stay if only the turns that are taken can change it.
    if (loop.operands.size() != 6 || reads(loop[1], loop.slot) || reads_any(loop[1], tested.temporaries) ||
        may_fault(program_.schema(), loop[1]) || !loop[2].is_constant(value::of(logical::no)) ||
        !loop[5].is_constant(value::count(1)) || assigns(loop, loop.slot))
      return;
    const auto narrows = [&](const node& each) {
      const bool is_element =
          each.kind == op::index && each.operands.size() == 2 && each[1].is_variable(loop.slot) &&
          (each[0].kind == op::extent || (each[0].kind == op::variable && !assigns(loop, each[0].slot)));
      node* probe = is_element ? probe_for(loop, each[0], each, tested) : nullptr;
      if (probe != nullptr) loop.operands.push_back(probe);
      return probe != nullptr;
    };
    for (const node* condition : tested.conditions)
      if (any_node(*condition, narrows)) return;
  }

  program& program_;
  routine& target_;
  std::vector<slot_number> loops_;
};

}  // namespace

void index_joins(program& in, routine& target) { join_finder(in, target).visit(target.body); }

}  // namespace grp::express
