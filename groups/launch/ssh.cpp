// Starts and stops a cluster's nodes on their hosts.

#include <atomic>
#include <cstring>
#include <thread>

#include "groups/cluster/addresses.hpp"
#include "groups/cluster/topology.hpp"
#include "groups/daemon/process.hpp"
#include "groups/daemon/survey.hpp"
#include "groups/launch/bundle.hpp"
#include "groups/launch/child_process.hpp"
#include "groups/launch/own_commands.hpp"

namespace grp {
namespace {

using words = std::vector<std::string>;

constexpr std::chrono::seconds command_timeout{60};
/// By default, sshd begins to drop clients when ten are logging in, and a jump host sees them all.
constexpr std::size_t commands_at_once = 8;

std::string shell_quoted(std::string_view word) {
  std::string result = word.starts_with("~/") ? "~/'" : "'";
  for (char c : word.substr(result.size() - 1)) result += c == '\'' ? std::string{"'\\''"} : std::string{c};
  return result + '\'';
}

/// Through a shell in either case, so that `~/` means the same on this host as on others.
words on_host_of(const cluster& grid, const node_entry& x, const words& command) {
  std::string line = "exec";
  for (const auto& word : command) line += ' ' + shell_quoted(word);
  try {
    if (x.ssh.empty() && detail::is_of_this_host(detail::resolve(x.host))) return {"/bin/sh", "-c", line};
  } catch (const cluster_error&) {
    // A jump host may know the name.
  }
  // The first value of an option counts, so the user's come before ours.
  auto result = grid.ssh_command;
  const auto& options = grid.site(x.site).ssh_options;
  result.insert(result.end(), options.begin(), options.end());
  result.insert(result.end(), {"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10",
                               x.ssh.empty() ? x.host : x.ssh, line});
  return result;
}

/// Runs `node` with these arguments on that node's host. Returns why it did not print `success`, or nothing.
std::string run_node_command(const cluster& grid, const node_entry& x, const std::filesystem::path& program,
                             const words& arguments, const std::string& input, std::string_view success) {
  bool has_own = !x.domain.empty() && !grid.domain(x.domain).program.empty();
  words command{has_own ? grid.domain(x.domain).program : program.string(), "node", "--name", x.name};
  command.insert(command.end(), arguments.begin(), arguments.end());
  detail::child_process child{on_host_of(grid, x, command), detail::wiring::standard_streams};
  child.write_input(input);
  child.close_input();
  auto output = child.read_output(std::chrono::steady_clock::now() + command_timeout);
  return output.find(x.name + std::string{success}) != std::string::npos ? "" : detail::as_reason(output);
}

/// Replaces each failure with what `attempt` returns or throws for that node.
void mend(const cluster& grid, std::vector<node_status>& all,
          const std::function<std::string(const node_entry&, const std::string& failure)>& attempt) {
  std::atomic<std::size_t> next = 0;
  auto work = [&] {
    for (auto i = next++; i < all.size(); i = next++) {
      try {
        if (!all[i].failure.empty()) all[i].failure = attempt(grid.node(all[i].name), all[i].failure);
      } catch (const std::runtime_error& error) {
        all[i].failure = error.what();
      }
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() < commands_at_once) threads.emplace_back(work);
}

}  // namespace

std::vector<node_status> start_cluster(const cluster& grid, const std::filesystem::path& program) {
  auto launches = cluster_status(grid);
  mend(grid, launches, [&](const node_entry& x, const std::string&) {
    words arguments{"--launched"};
    if (!x.domain.empty()) {
      const auto& more = grid.domain(x.domain).arguments;
      arguments.insert(arguments.end(), more.begin(), more.end());
    }
    detail::bundle input{grid.text, {{x.name, grid.node_credentials(x.name)}}};
    return run_node_command(grid, x, program, arguments, input.to_text(), detail::listening_on);
  });
  auto result = cluster_status(grid);
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (result[i].failure.empty() || launches[i].failure.empty()) continue;
    result[i].failure = "it did not start: " + launches[i].failure;
  }
  return result;
}

std::vector<node_status> stop_cluster(const cluster& grid, const std::filesystem::path& program) {
  auto result = detail::survey(grid, detail::request::purpose::stop);
  mend(grid, result, [&](const node_entry& x, const std::string& failure) -> std::string {
    if (failure == std::strerror(ECONNREFUSED)) return "";
    // A node that refuses has answered, and may be another cluster's.
    if (failure != detail::no_answer && failure != detail::silence &&
        !failure.starts_with(detail::no_gateway))
      return failure;
    return run_node_command(grid, x, program, {"--kill", detail::mark_of(x)}, "", detail::is_stopped);
  });
  for (auto& x : result) x = {x.name, x.failure};
  return result;
}

}  // namespace grp
