// A query keeps only the elements for which every part of its condition is TRUE. So where one part
// says which elements those can be, the others need not be tried.
//
// - `key(y) :=: wanted`, `=`, IN and `SIZEOF(key(y) * wanted) > 0` become a probe of a hash index
//   on key(y). The whole condition is still tested on what the probe finds.
// - `f(x, y)`, for a function that searches, is solved for y: its solver variant gives the set of
//   all y for which it is TRUE, and is remembered for each x.

#include "express/passes/passes.hpp"

namespace grp::express {
namespace {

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
        narrow_source(*tree, conjuncts((*tree)[1]));
    } else if (tree->kind == op::for_each) {
      narrow_source(*tree, guards_of((*tree)[1]));
    } else if (tree->kind == op::repeat) {
      narrow_count(*tree, guards_of((*tree)[0]));
    }
  }

 private:
  /// A loop that does nothing unless some conditions hold is a query too.
  std::vector<node*> guards_of(const node& body) const {
    if (body.operands.size() != 1 || body[0].kind != op::branch || !body[0][2].operands.empty()) return {};
    std::vector<node*> guards = conjuncts(body[0][0]);
    if (may_fault(program_.schema(), body[0][0])) return guards;  // An inner IF absorbs no fault.
    for (node* inner : guards_of(body[0][1])) guards.push_back(inner);
    return guards;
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

  /// A probe of `source` for a loop that tests `guards` on each `element`, or null.
  node* probe_for(const node& loop, const node& source, const node& element,
                  const std::vector<node*>& guards) {
    if (!is_searched_again(source)) return nullptr;
    node* probe = target_.make_in(target_.new_slot(), op::probe, {clone(target_, source)});
    const auto changes = [&](slot_number slot) { return slot == loop.slot || assigns(loop, slot); };
    for (node* part : guards) {
      node* test = clone(target_, *part);
      rewrite(test, [&](node& each) {
        return equivalent(each, element) ? target_.make_variable(probe->slot) : &each;
      });
      node* match = match_for(*test, probe->slot);
      const std::vector<slot_number> inputs =
          match != nullptr ? free_slots((*match)[1]) : std::vector<slot_number>();
      if (!inputs.empty() && std::ranges::none_of(inputs, changes)) probe->operands.push_back(match);
    }
    return probe->operands.size() > 1 ? probe : nullptr;
  }

  void narrow_source(node& loop, const std::vector<node*>& guards) {
    if (node* probe = probe_for(loop, loop[0], *target_.make_variable(loop.slot), guards))
      loop.operands[0] = probe;
  }

  /// `REPEAT j := a TO b; IF key(list[j]) = wanted ...` takes only the j that a probe finds.
  void narrow_count(node& loop, const std::vector<node*>& guards) {
    if (loop.operands.size() != 6 || !loop[1].is_constant(value::of(logical::yes)) ||
        !loop[2].is_constant(value::of(logical::no)) || !loop[5].is_constant(value::of(std::int64_t{1})) ||
        assigns(loop, loop.slot))
      return;
    const auto narrows = [&](const node& each) {
      const bool is_element =
          each.kind == op::index && each.operands.size() == 2 && each[1].is_variable(loop.slot) &&
          (each[0].kind == op::extent || (each[0].kind == op::variable && !assigns(loop, each[0].slot)));
      node* probe = is_element ? probe_for(loop, each[0], each, guards) : nullptr;
      if (probe != nullptr) loop.operands.push_back(probe);
      return probe != nullptr;
    };
    for (const node* guard : guards)
      if (any_node(*guard, narrows)) return;
  }

  node* match_for(node& part, slot_number element) {
    const node* common = tested_not_empty(part);
    const node& pair = common != nullptr ? *common : part;
    const bool intersects = common != nullptr && pair.kind == op::multiply;
    if (!intersects &&
        (common != nullptr || (pair.kind != op::same && pair.kind != op::equal && pair.kind != op::in)))
      return nullptr;
    const std::size_t key = reads(pair[0], element) ? 0 : 1;
    if (free_slots(pair[key]) != std::vector{element} || reads(pair[1 - key], element)) return nullptr;
    node* match = target_.make(op::match, {pair.operands[key], pair.operands[1 - key]});
    match->probe = {pair.kind == op::equal, intersects || (pair.kind == op::in && key == 1),
                    intersects || (pair.kind == op::in && key == 0)};
    return match;
  }

  program& program_;
  routine& target_;
  std::vector<slot_number> loops_;
};

}  // namespace

void index_joins(program& in, routine& target) { join_finder(in, target).visit(target.body); }

}  // namespace grp::express
