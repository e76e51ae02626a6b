#pragma once

#include <optional>

#include "groups/launch/child_process.hpp"
#include "grp/groups/cluster.hpp"

namespace grp::detail {

/// A node on each other host of this process's allocation, as a step of the job. They have credentials
/// that exist only in memory, and end with this object or this process.
class slurm_nodes {
 public:
  /// Throws `cluster_error` outside an allocation, or if the step does not start.
  slurm_nodes();
  ~slurm_nodes();

  const cluster& grid() const { return grid_; }

 private:
  cluster grid_;
  std::optional<child_process> step_;
};

}  // namespace grp::detail
