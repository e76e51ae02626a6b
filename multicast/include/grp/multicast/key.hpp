#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace grp::multicast {

/// A secret that a sender shares with its receivers. Each transfer derives a fresh key from it, so one
/// secret serves any number of transfers. Whoever holds it can read and forge all of them.
class key {
 public:
  static constexpr std::size_t size = 32;

  explicit key(const std::array<std::byte, size>& bytes) : bytes_(bytes) {}

  /// Draws a key from OpenSSL's random generator.
  static key generate();

  /// Reads the 64 hexadecimal digits that `to_hex` writes.
  static std::optional<key> from_hex(std::string_view text);

  std::string to_hex() const;
  std::span<const std::byte, size> bytes() const { return bytes_; }

 private:
  std::array<std::byte, size> bytes_;
};

}  // namespace grp::multicast
