#pragma once

// What is special about users' rule schemas.

#include "express/schema/dictionary.hpp"

namespace grp::express {

/// The remark just before a clause, or else before its RULE. Empty unless it is in a rule schema.
std::string remark_before(const dictionary& schema, const code& clause);

/// A message for each rule file, or rule or type name in one, that could never give a finding.
std::vector<std::string> idle_rule_files(const dictionary& schema);

}  // namespace grp::express
