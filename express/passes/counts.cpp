#include "express/passes/passes.hpp"

namespace grp::express {
namespace {

node* counted(routine& target, node& aggregate) {
  if (aggregate.kind == op::query && aggregate.flag) {
    aggregate.kind = op::count;
    return &aggregate;
  }
  if (aggregate.kind != op::attempt) return target.make(op::size_of, {&aggregate});
  for (node*& way : aggregate.operands) way = counted(target, *way);
  return &aggregate;
}

}  // namespace

void fuse_counts(program& in, routine& target) {
  rewrite(target.body, [&](node& each) {
    if (each.kind == op::size_of) return counted(target, each[0]);
    // Any count above a constant compares alike with it. But a later element's fault must still show.
    if (is_comparison(each.kind) && each[0].kind == op::count && each[1].kind == op::constant &&
        each[1].constant.is(value_kind::integer) && each[1].constant.payload() < UINT16_MAX &&
        !may_fault(in.schema(), each[0][1]))
      each[0].key = static_cast<std::uint32_t>(each[1].constant.integer()) + 1;
    return &each;
  });
}

}  // namespace grp::express
