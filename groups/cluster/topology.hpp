#pragma once

// Who reaches whom. Each job uses a tree of sites, with the client's site as its root.

#include <map>

#include "grp/groups/cluster.hpp"
#include "grp/multicast/endpoint.hpp"

namespace grp::detail {

std::vector<std::string> nodes_of(const cluster& grid, std::string_view site);

/// The site from which each other is reached on a shortest way from `root`, whose own is empty.
std::map<std::string, std::string> parents_from(const cluster& grid, const std::string& root);

/// Where this process is, as a client.
std::string home_site(const cluster& grid);

/// The local address from which this host reaches that site's nodes.
multicast::address interface_at(const cluster& grid, const std::string& site);

/// With a site's name and " answers", why the nodes behind it cannot be reached.
inline constexpr const char* no_gateway = "no gateway of site ";

/// What lies behind one link of the tree: a node, or a site and all beyond it.
struct branch {
  /// Empty for a node.
  std::string site;
  /// The nodes to which the link may go, best first.
  std::vector<std::string> entries;
  std::vector<std::string> nodes;
};

/// The branches below a gateway, or below the client if `gateway` is empty.
std::vector<branch> branches_below(const cluster& grid, const std::string& home, const std::string& gateway);

}  // namespace grp::detail
