#pragma once

// Gives a program the commands `node` and `cluster`:
//
//   int main(int argc, char** argv) {
//     if (auto status = grp::run_cluster_command(my_program(), argc, argv)) return *status;
//     ...  // Run jobs with a grp::crew.
//   }

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "grp/groups/cluster.hpp"
#include "grp/groups/node.hpp"
#include "grp/groups/rule.hpp"

namespace grp {

/// An option with one value that a program adds to its `node` command.
struct own_option {
  std::string flag;
  std::string value_name;
  std::string help;
  /// Called before the node starts. An exception is reported as bad usage.
  std::function<void(const std::string&)> take;
};

/// What the clients and the nodes of one program share.
struct program {
  /// A node refuses the jobs of a program with another name or version.
  std::string name;
  std::string version;
  /// Adds the program's message types to an actor system that `grp::configure` has prepared.
  std::function<void(caf::actor_system_config&)> prepare = {};
  services offered = {};
  /// For a service that is listed here, each other site's members stand behind their gateway as one
  /// subgroup with these rules. Those of any other service join singly, and gateways forward their messages.
  std::map<std::string, std::vector<rule>> site_rules = {};
  std::vector<own_option> own_options = {};
};

/// Prepares an actor system for a job of that program. It opens no socket if the job runs alone.
void configure(caf::actor_system_config& config, const program& self, const placement& where);

/// Runs the command, and returns its exit status, if the first argument is `cluster` or `node`, or one with
/// which the library starts the program as a node. Otherwise does nothing. Call it before any thread starts.
std::optional<int> run_cluster_command(const program& self, int argc, char** argv);

struct node_options {
  /// Works only with the processor time that other programs leave.
  bool nice = false;
  /// Called once the node listens, and has said so on standard error.
  std::function<void(multicast::endpoint)> on_listening = {};
};

/// What `node` does: serves each job in an actor system of its own, until the cluster is stopped and the
/// process ends. To start afresh, it runs the process's command line again. Throws `cluster_error` if it
/// cannot start.
[[noreturn]] void run_node(const program& self, const cluster& grid, const std::string& name,
                           const node_options& options = {});

}  // namespace grp
