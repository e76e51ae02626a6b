#include "multicast/io/interface.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "grp/multicast/status.hpp"
#include "multicast/io/descriptor.hpp"

namespace grp::multicast::detail {
namespace {

constexpr std::size_t ip_and_udp_headers = 28;

/// Loopback allows more, but a window of a few huge packets would be coarse.
constexpr std::size_t jumbo_mtu = 9000;

}  // namespace

std::size_t datagram_size_of(address interface) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw error(with_reason("cannot list the network interfaces", errno));
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::string known;
  for (const auto* one = first; one; one = one->ifa_next) {
    if (!one->ifa_addr || one->ifa_addr->sa_family != AF_INET) continue;
    const address own{ntohl(reinterpret_cast<const sockaddr_in*>(one->ifa_addr)->sin_addr.s_addr)};
    known += (known.empty() ? "" : ", ") + to_string(own);
    if (own != interface && !(own.is_loopback() && interface.is_loopback())) continue;
    ifreq request{};
    std::strncpy(request.ifr_name, one->ifa_name, IFNAMSIZ - 1);
    const descriptor probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    if (!probe || ioctl(probe.get(), SIOCGIFMTU, &request) != 0)
      throw error(with_reason("cannot read the MTU of " + std::string(one->ifa_name), errno));
    return std::min<std::size_t>(request.ifr_mtu, jumbo_mtu) - ip_and_udp_headers;
  }
  throw error("no interface has the address " + to_string(interface) + "; this host has " + known);
}

}  // namespace grp::multicast::detail
