#pragma once

#include <string>
#include <vector>

#include "apps/grpbench/profile.hpp"
#include "grp/groups/cluster.hpp"

namespace grp::bench {

struct farm_setup {
  /// One for each worker: how many times as long as the profile says it needs.
  std::vector<double> slowdowns;
  /// The workers are spread over these nodes; with none they are in this process.
  placement where;
  std::size_t repeat = 1;
};

struct farm_result {
  /// Of the workers that took part, which are fewer than wanted if nodes are absent.
  std::vector<double> slowdowns;
  /// Those with a worker; 0 for one process.
  std::size_t nodes = 0;
  bool on_local_nodes = false;
  /// The time of each run, from the request to the gathered results.
  std::vector<milliseconds> runs = {};
};

/// Each run has a new group, which knows nothing of the workers' speeds. Throws `std::runtime_error` if one
/// fails or a result is wrong.
farm_result run_farm(const profile& tasks, const farm_setup& setup);

/// See `grp::run_cluster_command`.
std::optional<int> run_node_command(int argc, char** argv);

}  // namespace grp::bench
