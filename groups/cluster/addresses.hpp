#pragma once

// Addresses as a cluster file writes them, and those of this host.

#include <optional>
#include <string>
#include <vector>

#include "grp/multicast/endpoint.hpp"

namespace grp::detail {

struct written_address {
  std::string host;
  std::optional<std::uint16_t> port;
};

/// Reads HOST or HOST:PORT.
std::optional<written_address> split_address(std::string_view text);

/// Throws `cluster_error` if the name has no IPv4 address.
multicast::address resolve(const std::string& host);

/// The local address from which this host would send to `remote`, if it has a route. Sends nothing.
std::optional<multicast::address> source_for(multicast::address remote);

bool is_of_this_host(multicast::address x);

/// An address of this host, and the network around it.
struct local_network {
  multicast::address own;
  std::uint32_t mask = 0;

  bool contains(multicast::address x) const { return ((own.bits ^ x.bits) & mask) == 0; }
};

std::vector<local_network> local_networks();

}  // namespace grp::detail
