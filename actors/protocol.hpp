#pragma once

// What a coordinator and its validators say to each other:
//
//   (load_atom, load_request)               -> nothing         retained, by multicast
//   (check_atom, std::vector<file_task>)    -> a result each   farmed: parts of the loaded models
//   (check_atom, std::vector<model_text>)   -> a result each   farmed: whole files, with the loaded schemas
//
// And only to the coordinator's own validator:
//
//   (survey_atom, std::uint64_t tasks)      -> survey list     0 tasks for a validator that works alone
//   (check_atom, either list, task_cursor)  -> results         for as many as it took
//   (review_atom, std::vector<review>)      -> the same

#include <grp/express/checker.hpp>
#include <grp/groups/bytes.hpp>
#include <grp/groups/program.hpp>

#include <atomic>

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/atom.hpp>
#include <caf/type_id.hpp>

#include "actors/inspect_express.hpp"

namespace grp::actors {

struct named_text {
  std::string name;
  bytes text;
  /// Set only in the sender's process, where it saves a copy.
  std::optional<express::source> original;
};

struct schema_texts {
  std::uint64_t id = 0;  ///< The same for the same schema throughout a coordinator's life.
  std::vector<named_text> schemas, rules, found;
  std::string root;
  std::string errata;
  /// Set only in the sender's process, where it saves compiling it again.
  std::optional<express::schema> original;
};

struct model_text {
  named_text content;
  std::uint32_t schema = 0;  ///< In load_request::schemas.
};

/// Replaces all that a validator holds. It is whole in itself, as a slow node may skip earlier ones.
struct load_request {
  std::uint64_t serial = 0;  ///< A validator that holds this one already does nothing.
  std::vector<schema_texts> schemas;
  std::vector<model_text> models;
  express::check_options options;
};

/// What reading one model showed.
struct survey {
  std::string failure;
  std::uint64_t instances = 0;
  express::findings found;
  std::vector<express::task> tasks;
};

struct file_task {
  std::uint32_t model = 0;  ///< In load_request::models.
  express::task work;
};

/// The position of the next task of a list that nobody has taken.
using task_cursor = std::shared_ptr<std::atomic<std::size_t>>;

struct file_result {
  express::findings found;
  std::vector<std::pair<std::string, std::int64_t>> nanoseconds_by_rule;
  std::string failure;
  std::uint64_t instances = 0;  ///< Only for a whole file.
  /// Only for a part of a model: which, and the load_request's limit. Those on the way need both to merge.
  std::uint32_t model = 0;
  express::finding_limit limit{};
};

/// All findings of one loaded model, on their way to checker::review and back.
struct review {
  express::findings found;
  std::optional<express::source> text;
};

/// Moves the findings of each model's tasks into the first of its results, where they are trimmed.
void merge_results(std::vector<file_result>& results);

/// The rules of the coordinator's group, which streams results, and of a site's subgroup, which merges them.
std::vector<rule> coordinator_rules();
std::vector<rule> site_rules();

/// What a coordinator calls its own node.
inline constexpr const char* local_name = "local";

/// The service that spawns a validator. Its argument is a number of threads, as `std::uint32_t`.
inline constexpr const char* validator_service = "validator";
const program& validator_program();

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, named_text& x) {
  return f(x.name, x.text);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, schema_texts& x) {
  return f(x.id, x.schemas, x.rules, x.found, x.root, x.errata);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, model_text& x) {
  return f(x.content, x.schema);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, load_request& x) {
  return f(x.serial, x.schemas, x.models, x.options);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, file_task& x) {
  return f(x.model, x.work.first, x.work.count);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, file_result& x) {
  return f(x.found, x.nanoseconds_by_rule, x.failure, x.instances, x.model, x.limit);
}

}  // namespace grp::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(grp::actors::task_cursor)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(std::vector<grp::actors::review>)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(std::vector<grp::actors::survey>)

CAF_BEGIN_TYPE_ID_BLOCK(grp_actors, first_custom_type_id)
CAF_ADD_TYPE_ID(grp_actors, (grp::actors::load_request))
CAF_ADD_TYPE_ID(grp_actors, (std::vector<grp::actors::file_task>))
CAF_ADD_TYPE_ID(grp_actors, (std::vector<grp::actors::file_result>))
CAF_ADD_TYPE_ID(grp_actors, (std::vector<grp::actors::model_text>))
CAF_ADD_ATOM(grp_actors, grp::actors, load_atom, "load")
CAF_ADD_ATOM(grp_actors, grp::actors, survey_atom, "survey")
CAF_ADD_ATOM(grp_actors, grp::actors, check_atom, "check")
CAF_ADD_ATOM(grp_actors, grp::actors, review_atom, "review")
CAF_END_TYPE_ID_BLOCK(grp_actors)
