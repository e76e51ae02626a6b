#pragma once

#include <grp/express/checker.hpp>
#include <grp/express/report.hpp>
#include <grp/express/schema_library.hpp>
#include <grp/groups/cluster.hpp>

#include <span>

namespace grp::actors {

struct coordinator_options {
  express::check_options checking;
  /// On each node; 0 for all its cores.
  unsigned threads = 0;
  /// With other nodes, the program must call `run_node_command`.
  placement where;
  /// Whether to record what `write_trace` writes.
  bool trace = false;
};

struct node_stats {
  std::string name;
  std::uint64_t tasks_done = 0;
  std::uint64_t tasks_reassigned = 0;
};

struct run_stats {
  /// Wall time by phase, in the order in which they first ran.
  std::vector<std::pair<std::string, std::chrono::nanoseconds>> phases;
  /// Only with check_options::timed.
  express::rule_costs rules;
  node_stats local;
  std::vector<node_stats> remote;
};

/// Checks files on a group of validator actors: one in this process, and one on each other node.
/// Reports do not depend on the size of the group, or on faults that it survives.
class coordinator {
 public:
  struct observer {
    /// Called for each file, in the order given.
    std::function<void(express::file_report&)> report;
    /// The share of all bytes that is done, from 0 to 1.
    std::function<void(double)> progress;
  };

  /// Throws std::runtime_error for a mistake in a cluster's files, or if a local node does not start.
  coordinator(express::schema_library& schemas, const coordinator_options& options);
  ~coordinator();

  /// A file that cannot be checked gets a report that says why, and does not stop the others.
  void check(std::span<const std::filesystem::path> files, const observer& watcher);

  run_stats stats();

  /// For the user, a line each: the nodes that were absent or lost. Ask after `check`.
  std::vector<std::string> warnings();

  /// What all nodes did and when, in Chrome's trace format.
  void write_trace(std::ostream& out);

  /// Ends the job on the other nodes. The models stay in memory until the destructor, which a program that is
  /// about to exit can skip.
  void stop_nodes();

 private:
  class state;
  std::unique_ptr<state> state_;
};

/// Runs the commands `node` and `cluster`, and returns their exit status; nothing for any other command.
std::optional<int> run_node_command(int argc, char** argv);

}  // namespace grp::actors
