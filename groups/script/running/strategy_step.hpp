#pragma once

#include "groups/script/running/name_ledger.hpp"
#include "groups/script/running/steps.hpp"

namespace grp::script {

/// Binds the attributes of a `<strategy>` to the parameters of `chosen`.
step compile_strategy(const element& call, const strategy& chosen, name_ledger& names);

}  // namespace grp::script
