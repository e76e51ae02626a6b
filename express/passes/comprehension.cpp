#include "express/passes/passes.hpp"

namespace grp::express {
namespace {

bool gives(const node& statement, logical result) {
  return statement.kind == op::give && statement[0].is_constant(value::of(result));
}

/// Runs a function's statements symbolically, keeping each local as an expression of the
/// parameters and loop elements.
class symbolic_run {
 public:
  symbolic_run(routine& function, std::optional<slot_number> set)
      : function_(function), set_(set), locals_(function.variables) {}

  /// Null if any statement has no place in a comprehension.
  node* block(std::span<node* const> statements, bool outermost) {
    node* result = function_.make(op::block);
    for (const node* each : statements)
      if (!statement(*each, *result, outermost)) return nullptr;
    return result;
  }

  /// A value that nothing reads might still have raised a fault.
  bool all_used() const { return unread_ == 0 && (!set_ || started_); }

 private:
  struct local {
    const node* meaning = nullptr;  ///< Null where it depends on the path taken.
    bool read = false;
  };

  node* expanded(const node& expression) {
    bool known = true;
    node* copy = clone(function_, expression);
    rewrite(copy, [&](node& each) {
      if (each.kind != op::variable || each.slot < function_.parameters || each.slot >= function_.variables)
        return &each;
      local& held = locals_[each.slot];
      known = known && held.meaning != nullptr;
      if (!known) return &each;
      unread_ -= !std::exchange(held.read, true);
      return clone(function_, *held.meaning);
    });
    return known && may_grow(function_) ? copy : nullptr;
  }

  void forget_assigned(const node& statement) {
    for (slot_number slot = function_.parameters; slot < function_.variables; ++slot)
      if (assigns(statement, slot)) locals_[slot].meaning = nullptr;
  }

  /// `$set + a + b` gives a step for `a` and one for `b`.
  bool additions(const node& sum, node& into) {
    if (sum.is_variable(*set_)) return started_;
    if ((sum.kind != op::add && sum.kind != op::append) || !additions(sum[0], into)) return false;
    node* added = expanded(sum[1]);
    if (added == nullptr) return false;
    into.operands.push_back(add_to(function_, *set_, added));
    (*into.operands.back())[0].kind = sum.kind;
    return true;
  }

  bool assignment(const node& statement, node& into, bool outermost) {
    if (statement.slot < function_.parameters || statement.slot >= function_.variables) return false;
    if (statement.slot != set_) {
      const node* meaning = expanded(statement[0]);
      locals_[statement.slot] = {meaning, meaning != nullptr && meaning->kind == op::constant};
      unread_ += !locals_[statement.slot].read;
      return meaning != nullptr;
    }
    if (!statement[0].is_constant(value::empty(value_kind::set))) return additions(statement[0], into);
    return started_ = outermost && into.operands.empty();
  }

  bool statement(const node& each, node& into, bool outermost) {
    if (each.kind == op::assign) return assignment(each, into, outermost);
    if (!set_ && gives(each, logical::yes)) {
      into.operands.push_back(clone(function_, each));
      return true;
    }
    if (each.kind != op::for_each && each.kind != op::branch) return false;
    node* head = expanded(each[0]);
    if (each.kind == op::for_each) forget_assigned(each);
    node* inner = head != nullptr ? block(each[1].operands, false) : nullptr;
    if (inner == nullptr) return false;
    forget_assigned(each[1]);
    into.operands.push_back(function_.make_in(each.slot, each.kind, {head, inner}));
    if (each.kind == op::for_each) return true;
    into.operands.back()->operands.push_back(function_.make(op::block));
    if (each[2].operands.empty()) return true;
    // After a THEN that returns, the ELSE is simply what comes next.
    if (inner->operands.empty() || !gives(*inner->operands.back(), logical::yes)) return false;
    return std::all_of(each[2].operands.begin(), each[2].operands.end(),
                       [&](const node* next) { return statement(*next, into, false); });
  }

  routine& function_;
  std::optional<slot_number> set_;
  std::vector<local> locals_;
  bool started_ = false;
  int unread_ = 0;
};

const node* last_statement(const routine& function) {
  const node& body = *function.body;
  const bool is_function =
      function.origin.body != nullptr && function.origin.body->kind == algorithm_kind::function;
  return is_function && body.kind == op::block && !body.operands.empty() ? body.operands.back() : nullptr;
}

node* run_all_but_last(routine& function, std::optional<slot_number> set) {
  symbolic_run run(function, set);
  node* steps = run.block(std::span(function.body->operands).first(function.body->operands.size() - 1), true);
  return run.all_used() ? steps : nullptr;
}

}  // namespace

comprehension as_collection(routine& function) {
  const node* last = last_statement(function);
  if (last == nullptr || last->kind != op::give || (*last)[0].kind != op::variable) return {};
  return {run_all_but_last(function, (*last)[0].slot), (*last)[0].slot};
}

comprehension as_search(routine& function) {
  const node* last = last_statement(function);
  return {last != nullptr && gives(*last, logical::no) ? run_all_but_last(function, std::nullopt) : nullptr};
}

node* add_to(routine& into, slot_number set, node* added) {
  return into.make_in(set, op::assign, {into.make(op::add, {into.make_variable(set), added})});
}

node* collect(program& in, routine& into, slot_number set, const std::vector<node*>& steps) {
  node* body = into.make(
      op::block, {into.make_in(set, op::assign, {into.make_constant(value::empty(value_kind::set))})});
  body->operands.insert(body->operands.end(), steps.begin(), steps.end());
  body->operands.push_back(into.make(op::give, {into.make_variable(set)}));
  rewrite(body,
          [&](node& each) { return each.kind == op::for_each ? loop_over_users(in, into, each) : &each; });
  return body;
}

node* one_instance(routine& into, node* operand) {
  node* checked = into.make(op::instances_only, {operand});
  checked->flag = true;
  return checked;
}

}  // namespace grp::express
