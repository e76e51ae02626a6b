#pragma once

// What a job's client and its workers say to each other. Two groups hold the same workers.
//
// To a node's host, whose workers end with it:
//   (spawn_atom, node, name, rank, workers) -> actor
// Through the control group, to all:
//   (prepare_atom, element steps, actor traffic, actor client)   checks the steps
//   (run_atom)                -> ok_atom, when the task is done
//   (pause_atom, bool)
//   (stop_atom)               answered when the worker's thread has ended
// Through the traffic group, from worker to worker:
//   (parcel)                  answered when the addressees have reached its round
// From a worker to the client, each answered with a `value`:
//   (print_atom, text)   (write_atom, file, rank, text)   (read_atom, file)

#include <caf/atom.hpp>
#include <caf/error.hpp>
#include <caf/make_message.hpp>
#include <caf/type_id.hpp>

#include "groups/script/reading/element.hpp"
#include "groups/script/running/matcher.hpp"
#include "grp/groups/error.hpp"

// Clear of the blocks of the group library.
CAF_BEGIN_TYPE_ID_BLOCK(grp_script, 62000)

CAF_ADD_TYPE_ID(grp_script, (grp::script::element))
CAF_ADD_TYPE_ID(grp_script, (grp::script::parcel))
CAF_ADD_TYPE_ID(grp_script, (grp::script::value))

CAF_ADD_ATOM(grp_script, grp::script, prepare_atom, "job_prep")
CAF_ADD_ATOM(grp_script, grp::script, run_atom, "job_run")
CAF_ADD_ATOM(grp_script, grp::script, pause_atom, "job_pause")
CAF_ADD_ATOM(grp_script, grp::script, stop_atom, "job_stop")
CAF_ADD_ATOM(grp_script, grp::script, print_atom, "job_print")
CAF_ADD_ATOM(grp_script, grp::script, write_atom, "job_write")
CAF_ADD_ATOM(grp_script, grp::script, read_atom, "job_read")

CAF_END_TYPE_ID_BLOCK(grp_script)

namespace grp::script {

inline constexpr auto failure_category = caf::atom("grp_job");

inline caf::error make_failure(std::string text) {
  return {1, failure_category, caf::make_message(std::move(text))};
}

inline std::string explain(const caf::error& error) {
  bool is_ours = error.category() == failure_category && error.context().match_elements<std::string>();
  return is_ours ? error.context().get_as<std::string>(0) : describe(error);
}

}  // namespace grp::script
