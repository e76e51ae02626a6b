#pragma once

#include "groups/script/reading/element.hpp"
#include "groups/script/running/catalogue.hpp"
#include "groups/script/running/workspace.hpp"

namespace grp::script {

/// Runs on one worker's thread. Throws `step_failure` or `cancellation`.
using step = std::function<void(workspace&)>;

/// Checks the `<steps>` of a task and makes them runnable; throws `script_error`. Without `strategies` it
/// checks what does not depend on them, and the result must not be run.
step compile_task(const element& steps, const catalogue* strategies);

}  // namespace grp::script
