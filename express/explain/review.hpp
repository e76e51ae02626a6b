#pragma once

#include <grp/express/checker.hpp>

#include "express/check/schema_state.hpp"
#include "express/model/model.hpp"

namespace grp::express {

/// A model, with the schema and the text that it was read from.
struct checked_model {
  schema::state& rules;
  const model& population;
  const source& text;
};

/// See checker::review.
void review(const checked_model& subject, const check_options& options, findings& all);

/// See checker::describe.
std::string describe_instance(const checked_model& subject, std::uint64_t name,
                              const std::function<findings()>& all_findings);

}  // namespace grp::express
