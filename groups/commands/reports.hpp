#pragma once

#include <iosfwd>
#include <span>

#include "groups/wire/trace_span.hpp"
#include "grp/groups/operations.hpp"

namespace grp::detail {

std::string status_table(const cluster& grid, std::span<const node_status> nodes);
std::string status_json(const cluster& grid, std::span<const node_status> nodes);

/// Chrome's trace format. Each node is a process, and spans that overlap are on different threads.
void write_trace(std::ostream& out, std::vector<trace_span> spans);

}  // namespace grp::detail
