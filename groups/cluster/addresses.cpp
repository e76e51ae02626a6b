#include "groups/cluster/addresses.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>

#include <algorithm>
#include <charconv>

#include "grp/groups/cluster.hpp"
#include "multicast/io/descriptor.hpp"

namespace grp::detail {
namespace {

multicast::address address_in(const sockaddr* x) {
  return {ntohl(reinterpret_cast<const sockaddr_in*>(x)->sin_addr.s_addr)};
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
  multicast::detail::descriptor probe{socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  bool routed = connect(probe.get(), generic, size) == 0 && getsockname(probe.get(), generic, &size) == 0;
  return routed ? std::optional{address_in(generic)} : std::nullopt;
}

bool is_of_this_host(multicast::address x) { return x.is_loopback() || source_for(x) == x; }

std::vector<local_network> local_networks() {
  std::vector<local_network> result;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return result;
  for (auto* x = first; x != nullptr; x = x->ifa_next) {
    if (x->ifa_addr != nullptr && x->ifa_addr->sa_family == AF_INET)
      result.push_back({address_in(x->ifa_addr), address_in(x->ifa_netmask).bits});
  }
  freeifaddrs(first);
  return result;
}

}  // namespace grp::detail
