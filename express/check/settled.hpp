#pragma once

#include "express/eval/machine.hpp"

namespace grp::express {

/// Whether an expression has the same value for every instance of the shape of the one in
/// `frame[subject]`: it looks only at the type, and at roles in which none of them is used.
bool same_for_shape(const node& tree, slot_number subject, machine& m, value* frame);

}  // namespace grp::express
