#pragma once

#include "express/eval/machine.hpp"

namespace grp::express {

/// A value as people read it, cut short where it is long. With `typed`, a defined type's name is shown.
std::string display(machine& m, value shown, bool typed = false);

/// A parameter of the model, spelt as in Part 21.
std::string display(const dictionary& schema, cell stored);

/// An expression without its group qualifiers, and without `subject.` before an attribute.
std::string display(const ast& tree, symbol subject);

}  // namespace grp::express
