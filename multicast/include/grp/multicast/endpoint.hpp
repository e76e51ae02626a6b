#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace grp::multicast {

/// An IPv4 address.
struct address {
  /// In host byte order.
  std::uint32_t bits = 0;

  static constexpr address loopback() { return {0x7f000001}; }

  /// Reads dotted decimal. Host names are not resolved.
  static std::optional<address> parse(std::string_view text);

  constexpr bool is_loopback() const { return bits >> 24 == 127; }
  constexpr bool is_multicast() const { return bits >> 28 == 14; }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the generated comparison with 0.
  friend auto operator<=>(const address&, const address&) = default;
};

/// Where a receiver listens: one port number, for both UDP and TCP.
struct endpoint {
  address host;
  std::uint16_t port = 0;

  /// Reads `ADDRESS:PORT`, or `ADDRESS` alone when there is a `default_port`.
  static std::optional<endpoint> parse(std::string_view text, std::uint16_t default_port = 0);

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the generated comparison with 0.
  friend auto operator<=>(const endpoint&, const endpoint&) = default;
};

std::string to_string(address value);
std::string to_string(endpoint value);

}  // namespace grp::multicast
