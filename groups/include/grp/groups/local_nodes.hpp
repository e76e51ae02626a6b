#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "grp/groups/node.hpp"

namespace grp {

/// Nodes in child processes, linked to one parent on loopback with credentials that exist only in
/// memory. The children end with this object, or with this process however it dies. Destroy it before
/// its parent node. Its functions are not thread-safe, but may be called from any thread.
class local_nodes {
 public:
  static constexpr std::size_t max_count = 256;

  /// `command` is the program's path and arguments; it must call `run_local_node`. The parent needs
  /// `reach::network`, and must not have enabled its network.
  local_nodes(node& parent, std::vector<std::string> command);
  ~local_nodes();

  local_nodes(const local_nodes&) = delete;
  local_nodes& operator=(const local_nodes&) = delete;

  /// Starts `count` more nodes at once, and returns their names (n1, n2, ...) when all are linked. If
  /// one fails, all of these are ended.
  caf::expected<std::vector<std::string>> start(std::size_t count);

  std::optional<pid_t> pid(const std::string& name) const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// The body of a child that `local_nodes` started. `config` needs `reach::network` and the parent's
/// message types. It ends the process when the parent is done, and returns only if it cannot start:
/// an exit status, after it has reported why.
int run_local_node(caf::actor_system_config& config, services offered);

}  // namespace grp
