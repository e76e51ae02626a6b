#pragma once

#include "groups/daemon/greeting.hpp"
#include "groups/node/content_cache.hpp"
#include "grp/groups/program.hpp"
#include "grp/groups/workplace.hpp"

namespace grp::detail {

/// What all the jobs of one node share.
struct node_context {
  const program& software;
  const cluster& grid;
  const node_entry& entry;
  unsigned threads;
  std::shared_ptr<link_hub> hub;
  content_cache cache;
};

/// How a node and a client name their program to each other.
inline std::string signature_of(const program& x) { return x.name + ' ' + x.version; }

/// Serves one job until its link closes and all its actors have ended. The job has an actor system of its
/// own, so no message of its client can reach another's actors. `on_begun` is told its workplace.
void run_session(node_context& host, const std::shared_ptr<link>& parent, const request& job,
                 const std::function<void(std::shared_ptr<workplace>)>& on_begun);

}  // namespace grp::detail
