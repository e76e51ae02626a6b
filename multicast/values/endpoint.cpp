#include "grp/multicast/endpoint.hpp"

#include <arpa/inet.h>

#include <charconv>

namespace grp::multicast {

std::optional<address> address::parse(std::string_view text) {
  in_addr parsed{};
  if (text.find('\0') != text.npos || inet_pton(AF_INET, std::string(text).c_str(), &parsed) != 1) return {};
  return address{ntohl(parsed.s_addr)};
}

std::optional<endpoint> endpoint::parse(std::string_view text, std::uint16_t default_port) {
  const auto colon = text.find(':');
  const auto host = address::parse(text.substr(0, colon));
  auto port = default_port;
  if (colon != text.npos) {
    const auto* end = text.data() + text.size();
    const auto read = std::from_chars(text.data() + colon + 1, end, port);
    if (read.ec != std::errc{} || read.ptr != end) return {};
  }
  if (!host || port == 0) return {};
  return endpoint{*host, port};
}

std::string to_string(address value) {
  const in_addr raw{htonl(value.bits)};
  char text[INET_ADDRSTRLEN];
  return inet_ntop(AF_INET, &raw, text, sizeof text);
}

std::string to_string(endpoint value) { return to_string(value.host) + ':' + std::to_string(value.port); }

}  // namespace grp::multicast
