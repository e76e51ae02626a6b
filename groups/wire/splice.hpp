#pragma once

#include <span>
#include <vector>

#include <caf/message.hpp>

namespace grp::detail {

/// One argument of a message.
struct argument_ref {
  caf::message source;
  std::size_t position = 0;
};

/// A message that shares these arguments instead of copying them.
caf::message splice(std::vector<argument_ref> arguments);

/// Replaces the messages with equal ones in which each argument that they share is serialised once,
/// however many nodes it is sent to.
void serialise_once(std::span<caf::message* const> messages);

}  // namespace grp::detail
