#pragma once

#include <grp/express/selection.hpp>

#include "express/model/model.hpp"

namespace grp::express {

bool selects(const rule_selection& selection, finding_kind kind, const code& rule);

/// The WHERE, UNIQUE or global rule that a topic is about, or null.
const code* rule_of(const dictionary& schema, const topic& about);

/// Drops the findings that are not selected. Where that could pass a file which the selected rules
/// have not seen in full, or a pattern that names nothing, it adds a `not_evaluated` finding.
void apply_selection(const rule_selection& selection, const model& population, findings& all);

/// Adds a `not_evaluated` finding on the model as a whole.
void add_gap(findings& all, std::string message);

}  // namespace grp::express
