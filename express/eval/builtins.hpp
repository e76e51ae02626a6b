#pragma once

#include "express/ir/node.hpp"

namespace grp::express {

/// A built-in function (ISO 10303-11, clause 15), or null.
const builtin_function* find_builtin(std::string_view upper_name);

/// INSERT or REMOVE (clause 16), as a function that gives the changed list; or null.
const builtin_function* find_builtin_procedure(symbol name);

/// FORMAT (15.9). Gives nothing for a format that has no meaning.
std::optional<std::string> format_number(value number, std::string_view format);

}  // namespace grp::express
