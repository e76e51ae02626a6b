#include "express/passes/passes.hpp"

namespace grp::express {
namespace {

/// Turns every read of an updated variable that lets its value out into `share`.
void mark_sharing(node& tree, const std::vector<bool>& updated) {
  if (tree.kind == op::variable && updated[tree.slot]) tree.kind = op::share;
  const bool only_looks = tree.kind == op::size_of || tree.kind == op::hi_index || tree.kind == op::exists ||
                          tree.kind == op::index;
  for (std::size_t i = 0; i < tree.operands.size(); ++i)
    if (!(only_looks && i == 0 && tree[0].kind == op::variable)) mark_sharing(tree[i], updated);
}

}  // namespace

void update_in_place(program&, routine& target) {
  std::vector<bool> updated(target.frame_size);
  rewrite(target.body, [&](node& each) {
    if (each.kind != op::assign || each[0].kind != op::with_element || each[0].operands.size() != 3 ||
        !each[0][0].is_variable(each.slot))
      return &each;
    updated[each.slot] = true;
    return target.make_in(each.slot, op::update, {each[0].operands[1], each[0].operands[2]});
  });
  mark_sharing(*target.body, updated);
}

}  // namespace grp::express
