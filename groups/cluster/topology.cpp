#include "groups/cluster/topology.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <deque>

namespace grp::detail {
namespace {

multicast::address address_in(const sockaddr* x) {
  return {ntohl(reinterpret_cast<const sockaddr_in*>(x)->sin_addr.s_addr)};
}

struct network {
  multicast::address own;
  std::uint32_t mask;
};

std::vector<network> local_networks() {
  std::vector<network> result;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return result;
  for (auto* x = first; x != nullptr; x = x->ifa_next) {
    if (x->ifa_addr != nullptr && x->ifa_addr->sa_family == AF_INET)
      result.push_back({address_in(x->ifa_addr), address_in(x->ifa_netmask).bits});
  }
  freeifaddrs(first);
  return result;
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

std::optional<written_address> split_address(std::string_view text) {
  written_address result{std::string{text.substr(0, text.find(':'))}, {}};
  const auto& host = result.host;
  auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
  if (host.empty() || host[0] == '-' || !std::all_of(host.begin(), host.end(), is_plain)) return {};
  if (host.find_first_not_of("0123456789.") == std::string::npos) {
    auto number = multicast::address::parse(host);
    if (!number || number->bits == 0 || number->is_multicast()) return {};
  }
  if (host.size() == text.size()) return result;
  auto [rest, error] = std::from_chars(text.begin() + host.size() + 1, text.end(), result.port.emplace());
  if (error != std::errc{} || rest != text.end() || result.port == 0) return {};
  return result;
}

multicast::address resolve(const std::string& host) {
  if (auto number = multicast::address::parse(host)) return *number;
  addrinfo wanted{};
  wanted.ai_family = AF_INET;
  addrinfo* found = nullptr;
  if (int error = getaddrinfo(host.c_str(), nullptr, &wanted, &found))
    throw cluster_error{"cannot find the address of " + host + ": " + gai_strerror(error)};
  auto result = address_in(found->ai_addr);
  freeaddrinfo(found);
  return result;
}

std::optional<multicast::address> source_for(multicast::address remote) {
  sockaddr_in place{AF_INET, htons(default_node_port), {htonl(remote.bits)}, {}};
  auto* generic = reinterpret_cast<sockaddr*>(&place);
  socklen_t size = sizeof place;
  int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (probe < 0) return {};
  bool routed = connect(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0;
  close(probe);
  return routed ? std::optional{address_in(generic)} : std::nullopt;
}

bool is_of_this_host(multicast::address x) { return x.is_loopback() || source_for(x) == x; }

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
  for (bool on_this_host : {true, false}) {
    for (const auto& site : grid.sites) {
      for (const auto& name : nodes_of(grid, site.name)) {
        multicast::address theirs;
        try {
          theirs = resolve(grid.node(name).host);
        } catch (const cluster_error&) {
          continue;  // Linking to that node reports it.
        }
        auto is_near = [&](const network& x) {
          return ((x.own.bits ^ theirs.bits) & (on_this_host && !theirs.is_loopback() ? ~0U : x.mask)) == 0;
        };
        if (std::any_of(networks.begin(), networks.end(), is_near)) return site.name;
      }
    }
  }
  return grid.sites[0].name;
}

multicast::address interface_at(const cluster& grid, const std::string& site) {
  for (const auto& name : nodes_of(grid, site)) {
    try {
      auto source = source_for(resolve(grid.node(name).host));
      if (source && !source->is_loopback()) return *source;
    } catch (const cluster_error&) {
      // Linking to that node reports it.
    }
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
