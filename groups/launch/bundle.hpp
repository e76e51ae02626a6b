#pragma once

#include <map>
#include <string>

#include "grp/groups/cluster.hpp"

namespace grp::detail {

/// What a launcher gives nodes on their standard input, so that nothing is put on their disks.
struct bundle {
  /// Empty under Slurm.
  std::string cluster_text;
  std::map<std::string, credentials> identities;

  std::string to_text() const;

  /// Reads no further than its end. Throws `cluster_error` if the input is no bundle.
  static bundle from_standard_input();
};

}  // namespace grp::detail
