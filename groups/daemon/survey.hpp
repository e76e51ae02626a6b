#pragma once

#include "groups/daemon/greeting.hpp"

namespace grp::detail {

/// Passes a request for the status, or to stop, to all nodes below a gateway at once, or below the client if
/// `gateway` is empty. There is a result for each of them.
std::vector<node_status> survey_below(link_hub& hub, const cluster& grid, const std::string& gateway,
                                      const request& question);

/// The same for the whole cluster, as its client. In the order of the cluster file.
std::vector<node_status> survey(const cluster& grid, request::purpose kind);

}  // namespace grp::detail
