#pragma once

// For programs that parse their command line with CLI11. `App` is `CLI::App`.

#include "grp/groups/cluster.hpp"

namespace grp {

/// Adds --local-nodes, --cluster, --slurm and --domain.
template <class App>
void add_placement_options(App& command, placement& where) {
  auto at_most_256 = [](const std::string& text) {
    bool fits = text.size() <= 3 && text.find_first_not_of("0123456789") == std::string::npos &&
                std::stoi('0' + text) <= 256;
    return fits ? std::string{} : "Value " + text + " not in range 0 to 256";
  };
  auto* local =
      command.add_option("--local-nodes", where.local_nodes, "Use this many processes, linked on loopback")
          ->type_name("N")
          ->check(at_most_256);
  auto* file = command.add_option("--cluster", where.cluster_file, "Use the running nodes of this cluster")
                   ->type_name("FILE.toml")
                   ->excludes(local);
  command.add_flag("--slurm", where.slurm, "Use the hosts of this Slurm allocation")->excludes(local, file);
  command.add_option("--domain", where.domain, "Use only the cluster's nodes of this domain")
      ->type_name("NAME")
      ->needs(file);
}

/// Lists in the help the commands that `run_cluster_command` runs.
template <class App>
void list_cluster_commands(App& app) {
  app.add_subcommand("cluster", "Set up, start, watch and stop a cluster");
  app.add_subcommand("node", "Serve jobs as one node of a cluster");
}

/// Whether this process should exit at once with status 0: `srun` started the same line several times,
/// and the first task alone runs the job. Ask before anything is written.
bool is_spare_task(const placement& where);

}  // namespace grp
