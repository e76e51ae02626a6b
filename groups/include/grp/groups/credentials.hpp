#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace grp {

/// What a node needs to prove its name and to check those of others. All three are PEM text.
struct credentials {
  std::string authority_certificate;
  std::string certificate;
  std::string private_key;
};

/// What the holder of credentials may do in a cluster.
enum class role : std::uint8_t {
  /// Serves jobs, and acts for a client when it is a gateway.
  node,
  /// Runs jobs, and asks for the status.
  client,
  /// A client that may also stop nodes.
  operator_client,
};

/// Issues the credentials of one set of nodes, which trust each other and nobody else. The functions
/// throw `std::runtime_error` if OpenSSL fails.
struct authority {
  std::string certificate;
  std::string private_key;

  static authority generate(std::chrono::days validity = std::chrono::days{3650});

  /// They expire with the authority. A name has 1 to 64 characters.
  credentials issue(const std::string& name, role holder = role::node) const;
};

}  // namespace grp
