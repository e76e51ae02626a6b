#pragma once

#include <caf/actor_system.hpp>

#include "grp/groups/error.hpp"

namespace grp::detail {

/// Why the message cannot go to another node, if it cannot. CAF would drop it without a word.
inline caf::error check_portable(caf::actor_system& system, const caf::message& x) {
  const auto& types = system.types();
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (types.portable_name(x.type(i)) != types.default_type_name()) continue;
    return make_error(errc::bad_request, "argument " + std::to_string(i) +
                                             " cannot go to another node: add its type to the actor system");
  }
  return {};
}

}  // namespace grp::detail
