// Finds, in a condition on an element, the comparisons that a hash index can answer: a key of the element
// against something that stays the same.

#include "express/passes/passes.hpp"
#include "express/support/contains.hpp"

namespace grp::express {
namespace {

/// Helper functions are looked into this deep, which also ends a recursion.
constexpr int max_inlined_calls = 3;

/// An aggregate that is not empty wherever a condition is TRUE, or null.
const node* needed_not_empty(const node& condition) {
  const bool counts =
      (condition.kind == op::equal || condition.kind == op::greater || condition.kind == op::greater_equal) &&
      condition[0].kind == op::size_of && condition[1].kind == op::constant;
  const bool positive = counts && condition[1].constant.is_number() && condition[1].constant.number() > 0;
  return positive ? &condition[0][0] : tested_not_empty(condition);
}

class match_finder {
 public:
  using matches = std::vector<node*>;

  match_finder(program& in, routine& target, slot_number element, std::vector<slot_number> changing,
               int calls_left)
      : program_(in),
        target_(target),
        element_(element),
        changing_(std::move(changing)),
        calls_left_(calls_left) {
    changing_.push_back(element);
  }

  matches implied_by(const node& condition, bool negated) {
    if (const node* aggregate = negated ? nullptr : needed_not_empty(condition)) {
      if (aggregate->kind == op::multiply) return compared(*aggregate, op::multiply);
      if (aggregate->kind == op::query && aggregate->flag) return of_some_element(*aggregate);
    }
    switch (condition.kind) {
      case op::logical_not: return implied_by(condition[0], !negated);
      case op::both_hold: return negated ? matches() : of_both(condition, false);
      case op::logical_and: return negated ? of_either(condition, true) : of_both(condition, false);
      case op::logical_or: return negated ? of_both(condition, true) : of_either(condition, false);
      case op::call: return of_call(condition, negated);
      case op::equal:
      case op::same:
      case op::in: return negated ? matches() : compared(condition, condition.kind);
      case op::not_equal: return negated ? compared(condition, op::equal) : matches();
      case op::not_same: return negated ? compared(condition, op::same) : matches();
      default: return {};
    }
  }

 private:
  bool is_key(const node& tree) const { return free_slots(tree) == std::vector{element_}; }

  matches compared(const node& pair, op comparison) {
    const std::size_t key = is_key(pair[0]) ? 0 : 1;
    const auto changes = [&](slot_number slot) { return contains(changing_, slot); };
    if (!is_key(pair[key]) || std::ranges::any_of(free_slots(pair[1 - key]), changes)) return {};
    node* match = target_.make(op::match, {clone(target_, pair[key]), clone(target_, pair[1 - key])});
    const auto is_many = [&](std::size_t side) {
      return comparison == op::multiply || (comparison == op::in && side == 1);
    };
    match->probe = {comparison == op::equal, is_many(key), is_many(1 - key)};
    return {match};
  }

  /// An UNKNOWN side absorbs the other's fault only in `both_hold`.
  matches of_both(const node& pair, bool negated) {
    matches all;
    for (std::size_t side = 0; side < 2; ++side)
      if (pair.kind == op::both_hold || !may_fault(program_.schema(), pair[1 - side]))
        for (node* match : implied_by(pair[side], negated)) all.push_back(match);
    return all;
  }

  matches of_either(const node& pair, bool negated) {
    const matches left = implied_by(pair[0], negated);
    const matches right = left.empty() ? left : implied_by(pair[1], negated);
    return right.empty() ? right : matches{target_.make(op::either, {left[0], right[0]})};
  }

  /// Some x in `a(element)` has `key(x) = wanted`: the element's keys are those of all its x.
  matches of_some_element(const node& query) {
    if (!is_key(query[0])) return {};
    matches found =
        match_finder(program_, target_, query.slot, changing_, calls_left_).implied_by(query[1], false);
    for (node* match : found) widen(*match, query);
    return found;
  }

  void widen(node& match, const node& query) {
    if (match.kind == op::either) {
      for (node* alternative : match.operands) widen(*alternative, query);
      return;
    }
    match.operands[0] =
        target_.make_in(query.slot, op::keys_of, {clone(target_, query[0]), match.operands[0]});
    match[0].flag = std::exchange(match.probe.many_keys, true);
  }

  /// A function that only returns an expression stands for that expression.
  matches of_call(const node& call, bool negated) {
    const auto faults = [&](const node* argument) { return may_fault(program_.schema(), *argument); };
    if (calls_left_ == 0 || !may_grow(target_) || !reads(call, element_) ||
        std::ranges::any_of(call.operands, faults))
      return {};
    const routine& function = program_.compiled(call.callee->origin, variant::normal);
    const node& body = *function.body;
    const auto converts = [](const auto& parameter) { return parameter.second->base->is_aggregate(); };
    if (body.kind != op::block || body.operands.size() != 1 || body[0].kind != op::give ||
        function.variables != call.operands.size() || std::ranges::any_of(function.conformed, converts))
      return {};
    target_.frame_size = std::max(target_.frame_size, function.variables);
    node* result = transplant(target_, function, body[0][0]);
    rewrite(result, [&](node& each) {
      return each.kind == op::variable && each.slot < function.variables ? clone(target_, call[each.slot])
                                                                         : &each;
    });
    return match_finder(program_, target_, element_, changing_, calls_left_ - 1).implied_by(*result, negated);
  }

  program& program_;
  routine& target_;
  slot_number element_;
  std::vector<slot_number> changing_;
  int calls_left_;
};

}  // namespace

std::vector<node*> matches_in(program& in, routine& target, const node& condition, slot_number element,
                              const std::vector<slot_number>& changing) {
  return match_finder(in, target, element, changing, max_inlined_calls).implied_by(condition, false);
}

}  // namespace grp::express
