#include "express/passes/passes.hpp"
#include "express/support/contains.hpp"

namespace grp::express {
namespace {

/// A hoisted value is computed at its first use, so hoisting never adds work or faults.
class hoister {
 public:
  hoister(const dictionary& schema, routine& target) : schema_(schema), target_(target) {
    if (target.kind == variant::condition) loops_.push_back({target.parameters - 1, true, {}});
  }

  void run() {
    visit(target_.body);
    if (!loops_.empty()) target_.invariants = loops_.front().hoisted;
  }

 private:
  struct loop {
    slot_number element;
    bool spans_rule;
    std::vector<slot_number> hoisted;
  };

  bool is_costly(const node& tree) const {
    if (tree.kind == op::attribute) {
      const bool inverse = tree.of_attribute != nullptr && tree.of_attribute->kind == attribute_kind::inverse;
      return inverse || schema_.may_be_derived(tree.key) || is_costly(tree[0]);
    }
    if (tree.kind == op::query || tree.kind == op::count || tree.kind == op::call ||
        tree.kind == op::used_in || tree.kind == op::add || tree.kind == op::subtract ||
        tree.kind == op::multiply || tree.kind == op::users || tree.kind == op::derived ||
        tree.kind == op::builtin)
      return true;
    if (tree.kind == op::by_type) return is_costly(tree[0]);
    return std::ranges::any_of(tree.operands, [&](const node* each) { return is_costly(*each); });
  }

  /// How many of the loops around it, from the outermost, a tree must stay inside.
  std::size_t loops_needed(const node& tree) const {
    const std::vector<slot_number> inputs = free_slots(tree);
    std::size_t needed = loops_.size();
    while (needed > 0 && !contains(inputs, loops_[needed - 1].element)) --needed;
    return needed;
  }

  void visit(node*& tree) {
    if (tree->kind == op::hoisted && !loops_.empty()) return;  // Out of a statement already.
    const bool movable = !loops_.empty() && tree->kind != op::repetition && tree->kind != op::match &&
                         tree->kind != op::either && is_costly(*tree);
    const std::size_t needed = movable ? loops_needed(*tree) : loops_.size();
    if (needed == loops_.size()) return visit_operands(tree);
    std::vector<loop> inner(loops_.begin() + static_cast<std::ptrdiff_t>(needed), loops_.end());
    loops_.resize(needed);
    visit_operands(tree);
    tree = target_.make_in(inner.front().hoisted.emplace_back(target_.new_slot()), op::hoisted, {tree});
    tree->flag = inner.front().spans_rule;
    loops_.insert(loops_.end(), inner.begin(), inner.end());
  }

  void visit_operands(node*& tree) {
    node& parent = *tree;
    if (parent.kind != op::query && parent.kind != op::count) {
      for (std::size_t i = 0; i < parent.operands.size(); ++i) {
        // These are evaluated for other elements, or only sometimes, in a slot of their own.
        const bool apart = ((parent.kind == op::by_type || parent.kind == op::derived) && i == 1) ||
                           (parent.kind == op::match && i == 0) || (parent.kind == op::reach && i == 2);
        if (!apart) visit(parent.operands[i]);
      }
      return;
    }
    visit(parent.operands[0]);
    loops_.push_back({parent.slot, false, {}});
    visit(parent.operands[1]);
    for (const slot_number slot : loops_.back().hoisted)
      tree = target_.make_in(slot, op::hoist_scope, {tree});
    loops_.pop_back();
  }

  const dictionary& schema_;
  routine& target_;
  std::vector<loop> loops_;
};

bool filters_extent(const node& tree) {
  return (tree.kind == op::query || tree.kind == op::count) &&
         (tree[0].kind == op::extent || filters_extent(tree[0]));
}

/// Hoists the queries on an extent that read none of `changing`, into the slots `taken`. Nothing else
/// leaves a statement, as it could hold an entity value, which must be a new one in each turn.
void hoist_filters(routine& target, node*& tree, const std::vector<slot_number>& changing,
                   std::vector<slot_number>& taken) {
  if (tree->kind == op::match || tree->kind == op::hoisted) return;
  const auto changes = [&](slot_number slot) { return contains(changing, slot); };
  if (filters_extent(*tree) && std::ranges::none_of(free_slots(*tree), changes))
    tree = target.make_in(taken.emplace_back(target.new_slot()), op::hoisted, {tree});
  else
    for (node*& operand : tree->operands) hoist_filters(target, operand, changing, taken);
}

void hoist_from_loops(routine& target, node*& tree) {
  node& outer = *tree;
  if (outer.kind == op::repeat || outer.kind == op::for_each) {
    std::vector<slot_number> taken;
    hoist_filters(target, outer.operands[outer.kind == op::repeat ? 0 : 1], slots_set_in(outer), taken);
    for (const slot_number slot : taken) tree = target.make_in(slot, op::hoist_around, {tree});
  }
  for (node*& inner : outer.operands) hoist_from_loops(target, inner);
}

}  // namespace

void hoist_invariants(program& in, routine& target) {
  hoist_from_loops(target, target.body);
  hoister(in.schema(), target).run();
}

}  // namespace grp::express
