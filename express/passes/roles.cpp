#include "express/eval/references.hpp"
#include "express/passes/passes.hpp"

namespace grp::express {

void resolve_roles(program& in, routine& target) {
  rewrite(target.body, [&](node& each) {
    if (each.kind != op::used_in || each[1].kind != op::constant || !each[1].constant.is(value_kind::string))
      return &each;
    const indexes::role role = find_role(in.schema(), each[1].constant.text());
    if (role.through == nullptr && each[1].constant.size() > 0) return &each;
    node* users = target.make(op::users, {each.operands[0]});
    users->of_attribute = role.through;
    users->of_entity = role.user;
    return users;
  });
}

}  // namespace grp::express
