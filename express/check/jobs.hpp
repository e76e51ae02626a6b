#pragma once

#include <functional>

#include "express/check/inspector.hpp"

namespace grp::express {

/// The smallest piece of a check. Its findings depend on nothing but the model and the schema.
struct job {
  std::function<void(inspector&)> run;
  std::size_t siblings = 1;  ///< How many jobs share its rules; see `strikes`.
};

/// Attributes, inverses and WHERE rules, by ranges of instances.
void add_instance_jobs(std::vector<job>& jobs, program& routines, type_screens& screens,
                       const model& population);
/// By hash partitions.
void add_unique_jobs(std::vector<job>& jobs, const model& population);
/// By ranges of candidates where a clause's form allows, and else whole.
void add_global_jobs(std::vector<job>& jobs, program& routines, const model& population);

}  // namespace grp::express
