// Lowers statements and whole routines.

#include "express/ir/lower.hpp"

#include "express/eval/builtins.hpp"
#include "express/ir/expression_lowering.hpp"
#include "express/ir/walk.hpp"

namespace grp::express {
namespace {

/// Frames live on the stack.
constexpr slot_number max_frame_size = 2000;

/// The query in a clause of the form "no element satisfies this", or null.
node* offender_query(routine& target, node& clause) {
  const bool negated = clause.kind == op::logical_not;
  node& test = negated ? clause[0] : clause;
  if (!is_comparison(test.kind)) return nullptr;
  const bool symmetric = test.kind == op::equal || test.kind == op::not_equal;
  if (symmetric && test[1].kind == op::size_of && test[1][0].kind == op::query)
    std::swap(test.operands[0], test.operands[1]);
  if (test[0].kind != op::size_of || test[0][0].kind != op::query) return nullptr;
  node& query = test[0][0];
  const bool zero = test[1].is_constant(value::count(0));
  const bool one = test[1].is_constant(value::count(1));
  if (negated ? (zero && (test.kind == op::greater || test.kind == op::not_equal)) ||
                    (one && test.kind == op::greater_equal)
              : (zero && (test.kind == op::equal || test.kind == op::less_equal)) ||
                    (one && test.kind == op::less))
    return &query;
  // "As many satisfy it as there are": those for which it is not TRUE offend.
  if (negated || test.kind != op::equal || test[1].kind != op::size_of || query[0].kind != op::extent ||
      !equivalent(test[1][0], query[0]))
    return nullptr;
  node* holds =
      target.make(op::both_hold, {query.operands[1], target.make_constant(value::of(logical::yes))});
  query.operands[1] = target.make(op::logical_not, {holds});
  return &query;
}

class routine_lowering {
 public:
  routine_lowering(program& into, routine& target)
      : program_(into), target_(target), origin_(target.origin), expressions_(into, target) {}

  void lower() {
    if (origin_.body == nullptr)
      lower_expression();
    else if (origin_.body->compiled == &origin_)
      lower_algorithm(*origin_.body);
    else
      lower_clause(*origin_.body);
    if (target_.frame_size > max_frame_size)
      expression_lowering::fail(origin_.name, "has too many variables");
  }

 private:
  void stop_at_fault(const code& part) const {
    if (part.fault != nullptr) throw text_fault(*part.fault);
  }

  void lower_expression() {
    target_.parameters = origin_.self != nullptr ? 1 : 0;
    stop_at_fault(origin_);
    if (origin_.expression == nullptr)
      expression_lowering::fail(origin_.name, "has a fault in its declaration");
    if (origin_.self != nullptr) expressions_.declare(symbol::kw_SELF, origin_.self);
    target_.variables = target_.parameters;
    target_.body = expressions_.conformed(expressions_.expression(*origin_.expression), origin_.result);
  }

  void declare_variables(const algorithm& owner) {
    if (owner.parent != nullptr) declare_variables(*owner.parent);
    for (const auto* group : {&owner.parameters, &owner.locals})
      for (const variable& each : *group) expressions_.declare(each.name.id, each.declared);
  }

  static slot_number variable_count(const algorithm& owner) {
    return captured_variables(owner) +
           static_cast<slot_number>(owner.parameters.size() + owner.locals.size());
  }

  /// A rule's variables are its clauses' parameters.
  void lower_clause(const algorithm& rule) {
    target_.parameters = target_.variables = variable_count(rule);
    stop_at_fault(origin_);
    declare_variables(rule);
    // The candidate gets the slot after them.
    const slot_number candidate = target_.new_slot();
    target_.body = expressions_.expression(*origin_.expression);
    if (target_.kind != variant::source && target_.kind != variant::condition) return;
    node* query = offender_query(target_, *target_.body);
    target_.body = query == nullptr ? nullptr : query->operands[target_.kind == variant::source ? 0 : 1];
    if (query == nullptr || target_.kind == variant::source) return;
    target_.body = substitute(target_, *target_.body, query->slot, *target_.make_variable(candidate));
    target_.parameters = target_.variables = candidate + 1;
  }

  void lower_algorithm(const algorithm& owner) {
    const slot_number first = captured_variables(owner);
    target_.parameters = first + static_cast<slot_number>(owner.parameters.size());
    target_.variables = variable_count(owner);
    stop_at_fault(origin_);
    for (const identifier& name : owner.for_entities)
      if (owner.names.find<entity>(name.id) == nullptr)
        expression_lowering::fail(name, "is not a known entity");
    declare_variables(owner);
    node* statements = statement(*owner.statements);

    node* body = target_.make(op::block);
    slot_number slot = first;
    for (const variable& parameter : owner.parameters) {
      node* conformed = expressions_.conformed(target_.make_variable(slot), parameter.declared);
      if (conformed->operands.size() > 1)
        body->operands.push_back(target_.make_in(slot, op::assign, {conformed}));
      if (conformed->operands.size() == 1) target_.conformed.emplace_back(slot, parameter.declared);
      ++slot;
    }
    for (const variable& local : owner.locals) {
      if (node* initial = initial_value(local, slot))
        body->operands.push_back(
            target_.make_in(slot, op::assign, {expressions_.conformed(initial, local.declared)}));
      ++slot;
    }
    body->operands.insert(body->operands.end(), statements->operands.begin(), statements->operands.end());
    if (owner.kind != algorithm_kind::function) body->operands.push_back(give_variables());
    target_.body = body;
  }

  /// An array that is filled element by element starts with all its elements unset.
  node* initial_value(const variable& local, slot_number slot) {
    if (local.initial != nullptr) return expressions_.expression(*local.initial);
    const bool filled = local.declared->base->kind == type_kind::array && filled_.contains(slot);
    return filled ? target_.make(op::aggregate) : nullptr;
  }

  /// A procedure gives back its parameters, and a rule all its variables, as a list.
  node* give_variables() {
    node* list = target_.make(op::aggregate);
    const bool rule = origin_.body->kind == algorithm_kind::rule;
    for (slot_number slot = 0; slot < (rule ? target_.variables : target_.parameters); ++slot)
      list->operands.push_back(target_.make_variable(slot));
    return target_.make(op::give, {list});
  }

  node* statement(const ast& tree) {
    switch (tree.kind) {
      case op::assign:
        return assignment(tree.word, expressions_.expression(tree[0]), expressions_.expression(tree[1]));
      case op::branch:
        return target_.make(op::branch,
                            {expressions_.condition(tree[0]), statement(tree[1]), statement(tree[2])});
      case op::choose: return choose(tree);
      case op::repeat: return repeat(tree);
      case op::give: return give(tree);
      case op::name:
      case op::apply: return procedure_call(tree);
      case op::alias: {
        expressions_.alias(tree.word.id, expressions_.expression(tree[0]));
        node* body = statement(tree[1]);
        expressions_.leave_scope();
        return body;
      }
      case op::escape:
      case op::skip:
        if (loops_ == 0) expression_lowering::fail(tree.word, "is not inside a REPEAT");
        return target_.make(tree.kind);
      default: break;
    }
    node* block = target_.make(op::block);
    for (const ast* inner : tree.operands) {
      node* lowered = statement(*inner);
      if (lowered->kind == op::block)
        block->operands.insert(block->operands.end(), lowered->operands.begin(), lowered->operands.end());
      else
        block->operands.push_back(lowered);
    }
    return block;
  }

  /// Values never change: `a[i].x := v` becomes `a := a with [i] = (a[i] with x = v)`.
  node* assignment(identifier at, node* place, node* assigned) {
    if (place->kind == op::group) return assignment(at, place->operands[0], assigned);
    if (place->kind == op::variable) {
      if (place->slot < captured_variables(*origin_.body) && origin_.body->kind == algorithm_kind::function)
        expression_lowering::fail(at, "belongs to an enclosing algorithm, which a function may not change");
      return target_.make_in(place->slot, op::assign, {expressions_.conformed(assigned, place->static_type)});
    }
    if (place->kind != op::index && place->kind != op::attribute)
      expression_lowering::fail(at, "cannot be assigned to");
    node* whole = place->operands[0];
    node* changed = clone(target_, *place);
    changed->kind = place->kind == op::index ? op::with_element : op::with_attribute;
    changed->operands.insert(
        changed->operands.begin() + 1,
        place->kind == op::index ? expressions_.conformed(assigned, place->static_type) : assigned);
    if (place->kind == op::index && whole->kind == op::variable) filled_.insert(whole->slot);
    whole->static_type = nullptr;  // It keeps the kind that it has.
    return assignment(at, whole, changed);
  }

  node* choose(const ast& tree) {
    node* result = target_.make(op::choose, {expressions_.expression(tree[0]), statement(tree[1])});
    for (const ast* choice : tree.operands.subspan(2)) {
      node* lowered = result->operands.emplace_back(target_.make(op::choice, {statement((*choice)[0])}));
      for (const ast* label : choice->operands.subspan(1))
        lowered->operands.push_back(expressions_.expression(*label));
    }
    return result;
  }

  node* repeat(const ast& tree) {
    const auto part = [&](std::size_t i, value otherwise) {
      return tree.operands[i] != nullptr ? expressions_.expression(tree[i])
                                         : target_.make_constant(otherwise);
    };
    node* result = target_.make(op::repeat, {nullptr, nullptr, nullptr});
    const bool counted = tree.operands.size() > 3;
    for (std::size_t i = 3; i < tree.operands.size(); ++i)
      result->operands.push_back(part(i, value::count(1)));
    if (counted) result->slot = expressions_.declare(tree.word.id, nullptr);
    ++loops_;
    result->operands[0] = statement(tree[0]);
    --loops_;
    result->operands[1] = part(1, value::of(logical::yes));
    result->operands[2] = part(2, value::of(logical::no));
    if (counted) expressions_.leave_scope();
    return result;
  }

  node* give(const ast& tree) {
    if (origin_.body->kind != algorithm_kind::function) return give_variables();
    if (tree.operands[0] == nullptr) expression_lowering::fail(tree.word, "needs a value in a function");
    return target_.make(op::give, {expressions_.conformed(expressions_.expression(tree[0]), origin_.result)});
  }

  node* builtin_procedure(const ast& tree) {
    const builtin_function* function = find_builtin_procedure(tree.word.id);
    if (function == nullptr) expression_lowering::fail(tree.word, "is not a known procedure");
    if (tree.operands.size() != function->arity)
      expression_lowering::fail(tree.word, "has the wrong number of arguments");
    node* changed = target_.make(op::builtin);
    changed->builtin = function;
    for (const ast* operand : tree.operands) changed->operands.push_back(expressions_.expression(*operand));
    return assignment(tree.word, expressions_.expression(tree[0]), changed);
  }

  node* procedure_call(const ast& tree) {
    const algorithm* callee = origin_.names->find<algorithm>(tree.word.id);
    if (callee == nullptr) return builtin_procedure(tree);
    if (callee->kind != algorithm_kind::procedure) expression_lowering::fail(tree.word, "is not a procedure");
    const std::vector<node*> arguments = expressions_.arguments(tree, *callee);
    const slot_number results = target_.new_slot();
    node* call = target_.make_call(op::call, program_.find(*callee->compiled), arguments);
    node* block = target_.make(op::block, {target_.make_in(results, op::assign, {call})});
    const slot_number captured = captured_variables(*callee);
    for (slot_number i = 0; i < arguments.size(); ++i) {
      if (i >= captured && !callee->parameters[i - captured].by_reference) continue;
      node* result = target_.make(
          op::index, {target_.make_variable(results), target_.make_constant(value::count(i + 1))});
      block->operands.push_back(i < captured ? target_.make_in(i, op::assign, {result})
                                             : assignment(tree.word, clone(target_, *arguments[i]), result));
    }
    return block;
  }

  program& program_;
  routine& target_;
  const code& origin_;
  expression_lowering expressions_;
  absl::flat_hash_set<slot_number> filled_;
  int loops_ = 0;
};

}  // namespace

void lower(program& into, routine& target) { routine_lowering(into, target).lower(); }

}  // namespace grp::express
