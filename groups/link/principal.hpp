#pragma once

#include <string>

#include <openssl/types.h>

#include "grp/groups/credentials.hpp"

namespace grp::detail {

/// Who a certificate says that its holder is.
struct principal {
  std::string name;
  role holder = role::client;
};

principal principal_of(const X509* certificate);
principal principal_of(const credentials& identity);

/// Why no peer would accept these credentials; empty if they are sound.
std::string flaw_in(const credentials& identity);

}  // namespace grp::detail
