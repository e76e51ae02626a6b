#include "express/explain/causes.hpp"

#include <fmt/core.h>

#include "express/eval/handlers.hpp"
#include "express/explain/display.hpp"
#include "express/ir/expression_lowering.hpp"
#include "express/ir/walk.hpp"
#include "express/support/contains.hpp"
#include "express/support/text.hpp"

namespace grp::express {
namespace {

constexpr int deepest_part = 24;
constexpr std::size_t most_facts = 8;
constexpr std::int64_t first_allowance = 1'000'000;
constexpr std::int64_t allowance_per_finding = 2'000;
constexpr std::int64_t most_steps_per_finding = 250'000;

bool is_path(op kind) {
  return kind == op::name || kind == op::attribute || kind == op::group || kind == op::index;
}

/// Whether it depends on the model.
bool varies(const node& tree) {
  return !free_slots(tree).empty() ||
         any_node(tree, [](const node& each) { return each.kind == op::extent; });
}

const ast* first_query(const ast& tree) {
  if (tree.kind == op::query) return &tree;
  for (const ast* operand : tree.operands)
    if (const ast* found = first_query(*operand)) return found;
  return nullptr;
}

}  // namespace

rule_probe::rule_probe(program& plain, const code& rule)
    : plain_(plain), rule_(rule), routine_(rule, variant::main, 0) {
  if (rule.fault != nullptr || rule.expression == nullptr) return;
  try {
    expression_lowering lowering(plain, routine_);
    routine_.variables = rule.body != nullptr ? static_cast<slot_number>(rule.body->locals.size()) : 1;
    if (rule.body == nullptr) {
      lowering.declare(symbol::kw_SELF, rule.self);
    } else {
      for (const variable& local : rule.body->locals) lowering.declare(local.name.id, local.declared);
      if (plain.compiled(rule, variant::source).body != nullptr) offenders_ = first_query(*rule.expression);
    }
    whole_ = split(lowering, *rule.expression, 0);
  } catch (const text_fault&) {  // The rule's own finding reports it.
  }
}

rule_probe::part rule_probe::split(expression_lowering& lowering, const ast& tree, int depth) {
  node* compiled = lowering.expression(tree);
  link(*compiled);
  part result{&tree, compiled, {}, {}};
  if (!varies(*compiled) || depth == deepest_part) return result;
  const symbol subject = offenders_ != nullptr ? offenders_->word.id : symbol::kw_SELF;
  const bool telling_call =
      tree.kind == op::apply && (compiled->kind == op::call || compiled->kind == op::used_in);
  const ast& named = tree.kind == op::group ? tree[0] : tree;
  const bool is_subject = named.kind == op::name && named.word.id == subject;
  if ((is_path(tree.kind) && !is_subject && compiled->kind != op::extent) || telling_call)
    result.text = display(tree, subject);
  result.is_subject = is_subject;
  if (tree.kind == op::query) {
    result.text = display(tree[0], subject);
    const node& source = (*compiled)[0];
    const type* held = source.static_type != nullptr ? source.static_type->base->element : nullptr;
    result.element =
        lowering.declare(tree.word.id, source.kind == op::extent ? source.of_entity->as_type : held);
    result.parts = {{&tree[0], &source, {}, {}}, split(lowering, tree[1], depth + 1)};
    lowering.leave_scope();
  } else if (!is_path(tree.kind)) {
    add_parts(lowering, result, tree, depth + 1);
  }
  return result;
}

/// A run of AND, or of OR, is one level.
void rule_probe::add_parts(expression_lowering& lowering, part& into, const ast& tree, int depth) {
  for (const ast* operand : tree.operands) {
    if (operand->kind == tree.kind && (tree.kind == op::logical_and || tree.kind == op::logical_or))
      add_parts(lowering, into, *operand, depth);
    else
      into.parts.push_back(split(lowering, *operand, depth));
  }
}

cause_finder::cause_finder(const rule_probe& probe, const model& population)
    : probe_(probe),
      m_(probe.plain_, &population),
      frame_(probe.routine_.frame_size),
      allowance_(first_allowance),
      usable_(probe.whole_.has_value()) {
  if (!usable_ || probe.rule_.body == nullptr || probe.routine_.variables == 0) return;
  m_.steps = first_allowance;
  const value variables = m_.call(m_.code.find(*probe.rule_.body->compiled), value{});
  usable_ = m_.raised == nullptr;
  if (usable_) std::copy_n(variables.values(), variables.size(), frame_.begin());
}

std::vector<std::string> cause_finder::find(const row* at) {
  const bool global = probe_.rule_.body != nullptr;
  if (!usable_ || !probe_.whole_ || (at == nullptr && !global)) return {};
  const part* start = &*probe_.whole_;
  if (const part* query = at != nullptr ? offender_query(*start) : nullptr) {
    frame_[query->element] = value::of(*at);
    start = &query->parts[1];
  } else if (!global) {
    frame_[0] = value::of(*at);
  }
  const machine::scratch_scope scope(m_);
  m_.begin();
  allowance_ += allowance_per_finding;
  const std::int64_t granted = m_.steps = std::min(allowance_, most_steps_per_finding);
  visit(*start, telling::mismatch, false);
  allowance_ -= granted - m_.steps;  // One operation may overdraw it.
  scope.release();
  return std::exchange(facts_, {});
}

const cause_finder::part* cause_finder::offender_query(const part& it) const {
  if (it.written == probe_.offenders_ && it.parts.size() == 2) return &it;
  for (const part& inner : it.parts)
    if (const part* found = offender_query(inner)) return found;
  return nullptr;
}

std::optional<value> cause_finder::value_of(const part& it) {
  if (m_.steps < 0) return std::nullopt;
  const value result = evaluate(*it.compiled, m_, frame_.data());
  return std::exchange(m_.raised, nullptr) == nullptr ? std::optional(result) : std::nullopt;
}

void cause_finder::state(std::string fact) {
  if (facts_.size() < most_facts && !contains(facts_, fact)) facts_.push_back(std::move(fact));
}

void cause_finder::visit(const part& it, telling wanted, bool typed) {
  const op kind = it.written->kind;
  if (facts_.size() == most_facts) return;
  if (kind == op::query && !it.parts.empty()) return visit_query(it, wanted);
  if (const std::optional<value> result = it.text.empty() ? std::nullopt : value_of(it))
    state(it.text + " is " + display(m_, *result, typed));
  if (const std::optional<value> subject = typed && it.is_subject ? value_of(it) : std::nullopt;
      subject && subject->is_entity())
    state("its type is " + subject->entity_shape().name);
  // One FALSE decides an AND, and one TRUE an OR. Otherwise every operand has a part in it.
  if (kind == op::logical_and || kind == op::logical_or)
    for (const part& operand : it.parts)
      if (value_of(operand).value_or(value{}).as_logical() == truth(kind == op::logical_or))
        return visit(operand, wanted, false);
  const auto is_zero = [](const part& operand) { return operand.compiled->is_constant(value::count(0)); };
  if (is_comparison(kind))
    wanted = std::ranges::any_of(it.parts, is_zero) ? telling::match : telling::mismatch;
  for (const part& operand : it.parts) visit(operand, wanted, it.compiled->kind == op::type_of);
}

void cause_finder::visit_query(const part& it, telling wanted) {
  const std::optional<value> source = value_of(it.parts[0]);
  if (!source) return;
  if (!source->is_aggregate() || source->size() == 0) return state(it.text + " is " + display(m_, *source));
  if (source->size() > m_.steps) return;
  std::size_t matches = 0;
  std::optional<value> example;
  for (std::size_t i = 0; i < source->size(); ++i) {
    const value element = frame_[it.element] = m_.element(*source, i);
    const std::optional<value> holds = m_.spend() ? value_of(it.parts[1]) : std::nullopt;
    if (!holds) return;
    const bool matched = holds->as_logical() == logical::yes;
    matches += matched ? 1 : 0;
    if (!example && matched == (wanted == telling::match)) example = element;
  }
  state(fmt::format("the QUERY finds {} of the {} in {}", matches, source->size(), it.text));
  frame_[it.element] = example.value_or(m_.element(*source, 0));
  state(fmt::format("{} is {}", it.written->word.text, display(m_, frame_[it.element])));
  visit(it.parts[1], telling::mismatch, false);
}

}  // namespace grp::express
