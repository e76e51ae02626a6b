// srun gives its standard input to every task. The nodes read a bundle there, print where they listen, and
// end when the input does.

#include "groups/launch/slurm.hpp"

#include <unistd.h>

#include <iostream>
#include <sstream>
#include <thread>

#include <fmt/format.h>

#include "groups/cluster/addresses.hpp"
#include "groups/daemon/process.hpp"
#include "groups/launch/bundle.hpp"
#include "groups/launch/own_commands.hpp"
#include "grp/groups/cli.hpp"

namespace grp {
namespace {

using clock = std::chrono::steady_clock;

constexpr std::chrono::seconds start_timeout{120};
constexpr std::chrono::seconds end_timeout{2};
constexpr const char* only_site = "slurm";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> other_hosts() {
  auto list = variable("SLURM_JOB_NODELIST");
  if (list.empty())
    throw cluster_error{"--slurm needs an allocation; run this line with srun, sbatch or salloc"};
  detail::child_process expand{{"scontrol", "show", "hostnames", list}, detail::wiring::standard_streams};
  std::istringstream output{expand.read_output(clock::now() + start_timeout)};
  std::vector<std::string> hosts;
  for (std::string host; std::getline(output, host);) {
    if (!detail::split_address(host))
      throw cluster_error{"scontrol failed: " + detail::as_reason(output.str())};
    if (host != variable("SLURMD_NODENAME")) hosts.push_back(host);
  }
  return hosts;
}

std::vector<std::string> step_command(const std::vector<std::string>& hosts) {
  // The shape of the step that this process is in must not shape the new one.
  std::vector<std::string> command{"env"};
  for (const auto* name : {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE", "SLURM_DISTRIBUTION",
                           "SLURM_CPU_BIND", "SLURM_LABELIO", "SRUN_CPUS_PER_TASK", "SLURM_CPUS_PER_TASK"}) {
    command.insert(command.end(), {"-u", name});
  }
  command.insert(
      command.end(),
      {"srun", "--overlap", "--whole", "--cpu-bind=none", "--mpi=none", "--input=all", "--no-kill",
       "--wait=0", "--kill-on-bad-exit=0", "--ntasks-per-node=1", fmt::format("--nodes={}", hosts.size()),
       fmt::format("--ntasks={}", hosts.size()), fmt::format("--nodelist={}", fmt::join(hosts, ",")),
       detail::own_program(), detail::slurm_node_command});
  return command;
}

}  // namespace

bool is_spare_task(const placement& where) {
  auto rank = variable("SLURM_PROCID");
  return where.slurm && !rank.empty() && rank != "0";
}

namespace detail {

slurm_nodes::slurm_nodes() {
  auto hosts = other_hosts();
  auto issuer = authority::generate();
  grid_.sites.push_back({only_site});
  grid_.identity = issuer.issue("slurm", role::client);
  if (hosts.empty()) return;
  bundle input;
  for (const auto& host : hosts) input.identities[host] = issuer.issue(host);
  auto line = step_.emplace(step_command(hosts), wiring::standard_streams).line();
  step_->write_input(input.to_text());

  auto deadline = clock::now() + start_timeout;
  std::string output;
  for (const auto& host : hosts) {
    auto mark = "node " + host + std::string{listening_on};
    while (output.find('\n', output.find(mark)) == std::string::npos) {
      auto more = line.wait_until(deadline) ? line.receive() : std::nullopt;
      if (!more) throw cluster_error{"srun did not start a node on " + host + ": " + as_reason(output)};
      output += *more;
    }
    auto first = output.find(mark) + mark.size();
    auto address = split_address(output.substr(first, output.find('\n', first) - first));
    if (!address || !address->port)
      throw cluster_error{"srun garbled a node's address: " + as_reason(output)};
    grid_.nodes.push_back({host, address->host, *address->port, only_site});
  }
}

slurm_nodes::~slurm_nodes() {
  if (!step_) return;
  step_->close_input();
  step_->read_output(clock::now() + end_timeout);
}

void run_slurm_node(const program& self) {
  // One that has started afresh has lost its credentials, and the job goes on without it.
  if (is_restarted()) _exit(0);
  auto name = variable("SLURMD_NODENAME");
  auto launcher = multicast::address::parse(variable("SLURM_LAUNCH_NODE_IPADDR"));
  auto own = launcher ? source_for(*launcher) : std::nullopt;
  if (!own) throw cluster_error{"this command is for the library to start with srun"};
  cluster grid;
  grid.identity = bundle::from_standard_input().identities[name];
  grid.sites.push_back({only_site});
  grid.nodes.push_back({name, to_string(*own), 0, only_site});
  std::thread{[] {
    std::cin.ignore(std::numeric_limits<std::streamsize>::max());
    _exit(0);
  }}.detach();
  run_node(self, grid, name);
}

}  // namespace detail
}  // namespace grp
