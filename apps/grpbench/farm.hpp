#pragma once

#include <string>
#include <vector>

#include "apps/grpbench/profile.hpp"

namespace grp::bench {

struct farm_setup {
  /// One for each worker: how many times as long as the profile says it needs.
  std::vector<double> slowdowns;
  /// The workers are spread over this many processes; with 0 they are in this one.
  std::size_t local_nodes = 0;
  std::size_t repeat = 1;
};

/// The hidden subcommand with which this program starts itself as a local node.
inline constexpr const char* node_command = "local-node";

/// The time of each run, from the request to the gathered results. Each run has a new group, which knows
/// nothing of the workers' speeds. Throws `std::runtime_error` if one fails or a result is wrong.
std::vector<milliseconds> run_farm(const profile& tasks, const farm_setup& setup);

int run_node();

}  // namespace grp::bench
