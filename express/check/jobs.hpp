#pragma once

#include <functional>

#include "express/check/inspector.hpp"
#include "express/rules/selection.hpp"

namespace grp::express {

/// The smallest piece of a check. Its findings depend on nothing but the model and the schema.
struct job {
  std::function<void(inspector&)> run;
  std::size_t siblings = 1;  ///< How many jobs share its rules; see `strikes`.
};

/// A clause of a global rule that judges each instance of an entity by itself, as a WHERE rule does.
struct local_clause {
  const entity* of;
  routine* offends;
};

/// By ranges of candidates where a clause's form allows, and else whole. Returns the clauses that
/// are left to the instance jobs, which have each instance's surroundings in the cache already.
std::vector<local_clause> add_global_jobs(std::vector<job>& jobs, program& routines, const model& population,
                                          const rule_selection& selection);
/// By hash partitions.
void add_unique_jobs(std::vector<job>& jobs, const model& population, const rule_selection& selection);
/// Attributes, inverses and WHERE rules, by ranges of instances. `planner` reports nothing.
void add_instance_jobs(std::vector<job>& jobs, inspector& planner, std::span<const local_clause> clauses,
                       const rule_selection& selection);

}  // namespace grp::express
