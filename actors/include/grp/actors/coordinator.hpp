#pragma once

#include <grp/express/checker.hpp>
#include <grp/express/report.hpp>
#include <grp/express/schema_library.hpp>

#include <span>

namespace grp::actors {

struct coordinator_options {
  express::check_options checking;
  /// On each node; 0 for all its cores.
  unsigned threads = 0;
  std::size_t local_nodes = 0;
  /// The program and arguments of a local node. It must call `run_local_validator`.
  std::vector<std::string> node_command;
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

/// Checks files on a group of validator actors: one in this process, and one on each local node.
/// Reports do not depend on the size of the group, or on faults that it survives.
class coordinator {
 public:
  struct observer {
    /// Called for each file, in the order given.
    std::function<void(const express::file_report&)> report;
    /// The share of all bytes that is done, from 0 to 1.
    std::function<void(double)> progress;
  };

  /// Throws std::runtime_error if a node does not start.
  coordinator(express::schema_library& schemas, const coordinator_options& options);
  ~coordinator();

  /// A file that cannot be checked gets a report that says why, and does not stop the others.
  void check(std::span<const std::filesystem::path> files, const observer& watcher);

  run_stats stats();

  /// Ends the local nodes. The models stay in memory until the destructor, which a program that is
  /// about to exit can skip.
  void stop_nodes();

 private:
  class state;
  std::unique_ptr<state> state_;
};

/// The body of a local node's process. Returns its exit status.
int run_local_validator();

}  // namespace grp::actors
