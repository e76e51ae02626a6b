#pragma once

// What `cluster up`, `status` and `down` do. All throw `cluster_error` if the client's credentials are
// missing; what goes wrong with one node is in its status.

#include <cstdint>
#include <string>
#include <vector>

#include "grp/groups/cluster.hpp"

namespace grp {

struct node_activity {
  std::string task;
  /// The step at hand; empty if the service names none.
  std::string rule;
};

struct node_status {
  std::string name;
  /// Why it does not answer, or did not start or stop. If it is empty, the other fields are set.
  std::string failure = {};
  /// Its name and version.
  std::string program = {};
  std::int64_t pid = 0;
  std::uint32_t threads = 0;
  /// Its host's load average over a minute.
  double load = 0;
  /// Used by the node's process since it began.
  double cpu_seconds = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t cache_bytes = 0;
  std::uint32_t descriptors = 0;
  /// Of all clients.
  std::uint32_t jobs = 0;
  /// Only those for the client that asks.
  std::vector<node_activity> activities = {};
};

/// Asks every node, through gateways where the links demand it. In the order of the cluster file.
std::vector<node_status> cluster_status(const cluster& grid);

/// Starts the nodes that do not answer: those of this host directly, the others over ssh. Each gets the
/// cluster file and its credentials on its standard input. `program` is its path, unless a domain gives one.
std::vector<node_status> start_cluster(const cluster& grid, const std::filesystem::path& program);

/// Tells the nodes to stop, and kills over ssh those that seem to hang. Only `name` and `failure` are set.
std::vector<node_status> stop_cluster(const cluster& grid, const std::filesystem::path& program);

}  // namespace grp
