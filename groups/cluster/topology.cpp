#include "groups/cluster/topology.hpp"

#include <algorithm>
#include <deque>

#include "groups/cluster/addresses.hpp"

namespace grp::detail {
namespace {

/// Nothing if its name does not resolve, which linking to that node reports.
std::optional<multicast::address> address_of(const node_entry& x) {
  try {
    return resolve(x.host);
  } catch (const cluster_error&) {
    return {};
  }
}

branch site_branch(const cluster& grid, const std::map<std::string, std::string>& parents,
                   const site_entry& site) {
  branch result{site.name, site.gateways.empty() ? nodes_of(grid, site.name) : site.gateways, {}};
  for (const auto& x : grid.nodes) {
    auto way = x.site;
    while (!way.empty() && way != site.name) way = parents.at(way);
    if (!way.empty()) result.nodes.push_back(x.name);
  }
  return result;
}

}  // namespace

std::vector<std::string> nodes_of(const cluster& grid, std::string_view site) {
  std::vector<std::string> names;
  for (const auto& x : grid.nodes) {
    if (x.site == site) names.push_back(x.name);
  }
  return names;
}

std::map<std::string, std::string> parents_from(const cluster& grid, const std::string& root) {
  std::map<std::string, std::string> parents{{root, ""}};
  for (std::deque<std::string> next{root}; !next.empty(); next.pop_front()) {
    for (const auto& neighbour : grid.site(next.front()).neighbours) {
      if (parents.emplace(neighbour, next.front()).second) next.push_back(neighbour);
    }
  }
  return parents;
}

std::string home_site(const cluster& grid) {
  if (!grid.client_site.empty()) return grid.client_site;
  if (grid.sites.size() == 1) return grid.sites[0].name;
  auto networks = local_networks();
  std::string first_near;
  for (const auto& site : grid.sites) {
    for (const auto& name : nodes_of(grid, site.name)) {
      auto theirs = address_of(grid.node(name));
      if (!theirs) continue;
      if (is_of_this_host(*theirs)) return site.name;
      auto is_near = [theirs](const local_network& x) { return x.contains(*theirs); };
      if (first_near.empty() && std::any_of(networks.begin(), networks.end(), is_near))
        first_near = site.name;
    }
  }
  return first_near.empty() ? grid.sites[0].name : first_near;
}

multicast::address interface_at(const cluster& grid, const std::string& site) {
  for (const auto& name : nodes_of(grid, site)) {
    auto theirs = address_of(grid.node(name));
    if (auto source = theirs ? source_for(*theirs) : std::nullopt; source && !source->is_loopback())
      return *source;
  }
  return multicast::address::loopback();
}

std::vector<branch> branches_below(const cluster& grid, const std::string& home, const std::string& gateway) {
  auto parents = parents_from(grid, home);
  const auto& here = grid.site(gateway.empty() ? home : grid.node(gateway).site);
  // A client is no gateway, so where only gateways can use the links, it goes through one.
  if (gateway.empty() && !here.gateways.empty()) return {site_branch(grid, parents, here)};
  std::vector<branch> result;
  for (const auto& name : nodes_of(grid, here.name)) {
    if (name != gateway) result.push_back({{}, {name}, {name}});
  }
  for (const auto& site : grid.sites) {
    if (parents.at(site.name) == here.name) result.push_back(site_branch(grid, parents, site));
  }
  return result;
}

}  // namespace grp::detail
