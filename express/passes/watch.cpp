#include "express/passes/passes.hpp"

namespace grp::express {

void watch_damage(routine& target) {
  rewrite(target.body, [&](node& each) {
    if (each.kind == op::used_in || each.kind == op::users)
      each.operands[0] = target.make(op::watch_users, {each.operands[0]});
    const bool reads_value =
        each.kind == op::variable || each.kind == op::attribute || each.kind == op::index;
    return reads_value ? target.make(op::watch, {&each}) : &each;
  });
}

}  // namespace grp::express
