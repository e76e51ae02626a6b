#pragma once

#include <array>
#include <string>

#include "grp/groups/credentials.hpp"

namespace grp::detail {

/// Who a certificate says that its holder is.
struct principal {
  std::string name;
  role holder = role::client;
};

/// A certificate's organisational unit, for each role.
inline constexpr std::array role_names{"node", "client", "operator"};

}  // namespace grp::detail
