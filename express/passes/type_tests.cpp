#include "express/passes/passes.hpp"
#include "express/support/contains.hpp"

namespace grp::express {
namespace {

bool is_pure_operator(op kind) {
  switch (kind) {
    case op::constant:
    case op::named_constant:
    case op::add:
    case op::subtract:
    case op::multiply:
    case op::size_of:
    case op::hi_index:
    case op::aggregate:
    case op::conform:
    case op::query: return true;
    default: return kind >= op::logical_not && kind <= op::both_hold;
  }
}

/// Whether it gives a logical or a count, which is what a shape can remember.
bool is_test(const node& tree) {
  if (tree.kind == op::call) {
    const type_kind result = tree.static_type != nullptr ? tree.static_type->kind : type_kind::generic;
    return result == type_kind::boolean || result == type_kind::logical || result == type_kind::integer;
  }
  return tree.kind == op::size_of || (tree.kind >= op::logical_not && tree.kind <= op::both_hold);
}

/// Whether a function learns nothing of its parameter but its type.
bool sees_only_type(const node& tree, slot_number parameter) {
  if ((tree.kind == op::type_of || tree.kind == op::exists) && tree[0].is_variable(parameter)) return true;
  return !tree.is_variable(parameter) && tree.kind != op::extent &&
         !(tree.kind == op::assign && tree.slot == parameter) &&
         std::ranges::all_of(tree.operands,
                             [&](const node* each) { return sees_only_type(*each, parameter); });
}

class test_finder {
 public:
  test_finder(program& in, routine& target) : program_(in), target_(target) {}

  /// Takes the largest tests, so that one look-up replaces as much as it can.
  void visit(node*& tree) {
    subjects_.clear();
    elements_.clear();
    if (is_test(*tree) && depends_only_on_type(*tree) && !subjects_.empty()) {
      if (const std::optional<std::uint32_t> number = program_.schema().number_type_test()) {
        node* test = target_.make_in(target_.new_slot(), op::by_type, {*subjects_.front(), tree});
        test->key = *number;
        for (node** subject : subjects_) *subject = target_.make_variable(test->slot);
        tree = test;
        return visit(test->operands[0]);
      }
    }
    for (node*& operand : tree->operands) visit(operand);
  }

 private:
  bool is_subject(node*& candidate) {
    const auto is_element = [&](slot_number slot) { return reads(*candidate, slot); };
    if (std::ranges::any_of(elements_, is_element)) return false;
    subjects_.push_back(&candidate);
    return equivalent(**subjects_.front(), *candidate);
  }

  bool depends_only_on_type(node& tree) {
    if (tree.kind == op::type_of) return is_subject(tree.operands[0]);
    if (tree.kind == op::variable) return contains(elements_, tree.slot);
    if (tree.kind == op::query) elements_.push_back(tree.slot);
    if (tree.kind != op::call && !is_pure_operator(tree.kind)) return false;
    for (slot_number i = 0; i < tree.operands.size(); ++i) {
      const bool only_type = tree.kind == op::call && tree[i].kind != op::constant &&
                             tree[i].kind != op::named_constant && tree[i].kind != op::type_of &&
                             sees_only_type(*program_.compiled(tree.callee->origin, variant::normal).body, i);
      if (!(only_type ? is_subject(tree.operands[i]) : depends_only_on_type(tree[i]))) return false;
    }
    return true;
  }

  program& program_;
  routine& target_;
  std::vector<node**> subjects_;
  std::vector<slot_number> elements_;  ///< Of the queries inside the test.
};

}  // namespace

void remember_type_tests(program& in, routine& target) { test_finder(in, target).visit(target.body); }

}  // namespace grp::express
