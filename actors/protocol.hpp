#pragma once

// What a coordinator and its validators say to each other:
//
//   (load_atom, load_request)               -> nothing         retained, by multicast
//   (survey_atom, std::uint64_t members)    -> survey list     only to the coordinator's own validator
//   (check_atom, std::vector<file_task>)    -> a result each   farmed

#include <grp/express/checker.hpp>
#include <grp/groups/bytes.hpp>
#include <grp/groups/node.hpp>

#include <caf/atom.hpp>
#include <caf/type_id.hpp>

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
  /// Set only in the sender's process, where it saves compiling it again.
  std::optional<express::schema> original;
};

struct model_text {
  named_text content;
  std::uint32_t schema = 0;  ///< In load_request::schemas.
};

/// Replaces all that a validator holds. It is whole in itself, as a slow node may skip earlier ones.
struct load_request {
  std::vector<schema_texts> schemas;
  std::vector<model_text> models;
  std::uint32_t passes = 0;
  std::uint64_t limit = 0;
  bool timed = false;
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

struct file_result {
  express::findings found;
  std::vector<std::pair<std::string, std::int64_t>> nanoseconds_by_rule;
  std::string failure;
};

/// The service that spawns a validator. Its argument is a number of threads, as `std::uint32_t`.
inline constexpr const char* validator_service = "validator";
services validator_services();

/// Prepares an actor system for a coordinator or a validator.
void configure_actors(caf::actor_system_config& config, reach scope);

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, named_text& x) {
  return f(x.name, x.text);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, schema_texts& x) {
  return f(x.id, x.schemas, x.rules, x.found, x.root);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, model_text& x) {
  return f(x.content, x.schema);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, load_request& x) {
  return f(x.schemas, x.models, x.passes, x.limit, x.timed);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, survey& x) {
  return f(x.failure, x.instances, x.found);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, file_task& x) {
  return f(x.model, x.work.first, x.work.count);
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, file_result& x) {
  return f(x.found, x.nanoseconds_by_rule, x.failure);
}

}  // namespace grp::actors

namespace grp::express {

// CAF knows no std::optional, so the instance travels as a flag and a number.
template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, finding& x) {
  bool has_instance = x.instance.has_value();
  std::uint64_t instance = x.instance.value_or(0);
  if constexpr (Inspector::writes_state) {
    auto result = f(x.at.line, x.at.sequence, has_instance, instance, x.entity, x.message);
    if (has_instance) x.instance = instance;
    return result;
  } else {
    return f(x.at.line, x.at.sequence, has_instance, instance, x.entity, x.message);
  }
}

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, finding_group& x) {
  return f(x.about.kind, x.about.rule, x.about.text, x.count, x.listed);
}

}  // namespace grp::express

CAF_BEGIN_TYPE_ID_BLOCK(grp_actors, first_custom_type_id)
CAF_ADD_TYPE_ID(grp_actors, (grp::actors::load_request))
CAF_ADD_TYPE_ID(grp_actors, (std::vector<grp::actors::file_task>))
CAF_ADD_TYPE_ID(grp_actors, (std::vector<grp::actors::file_result>))
CAF_ADD_ATOM(grp_actors, grp::actors, load_atom, "load")
CAF_ADD_ATOM(grp_actors, grp::actors, survey_atom, "survey")
CAF_ADD_ATOM(grp_actors, grp::actors, check_atom, "check")
CAF_END_TYPE_ID_BLOCK(grp_actors)
