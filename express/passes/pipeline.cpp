#include "express/passes/passes.hpp"

namespace grp::express {
namespace {

struct stage {
  pass which;
  std::string_view name;
  void (*run)(program&, routine&);
  bool simplifies;
};

constexpr std::array<stage, pass_set::size> pipeline{{
    {pass::fold, "fold", fold_constants, true},
    {pass::roles, "roles", resolve_roles, true},
    {pass::loops, "loops", simplify_loops, true},
    {pass::closures, "closures", replace_closures, false},
    {pass::joins, "joins", index_joins, false},
    {pass::type_tests, "type-tests", remember_type_tests, false},
    {pass::counts, "counts", fuse_counts, false},
    {pass::hoist, "hoist", hoist_invariants, false},
    {pass::memo, "memo", remember_calls, false},
    {pass::in_place, "in-place", update_in_place, false},
}};

}  // namespace

std::string_view name_of(pass which) {
  return std::find_if(pipeline.begin(), pipeline.end(),
                      [&](const stage& each) { return each.which == which; })
      ->name;
}

void optimise(program& in, routine& target) {
  for (const stage& each : pipeline)
    if (in.passes().has(each.which) && (each.simplifies || target.kind != variant::normal))
      each.run(in, target);
}

}  // namespace grp::express
