#pragma once

#include "express/schema/declarations.hpp"

namespace grp::express {

/// `Owner.label`
std::string name_of_rule(const code& rule);
/// A rule's text as a topic shows it.
std::string text_of_rule(std::string_view written);

}  // namespace grp::express
