#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace grp::multicast {

/// What carries the data. Offers and acknowledgements always travel as UDP unicast.
enum class transport : std::uint8_t {
  /// `udp` for each receiver that multicast reaches, for as long as it does, and `tcp` for the rest.
  automatic,
  /// IP multicast with a repair tree. Only a receiver that falls far behind is served over TCP.
  udp,
  /// A chain of receivers, each relaying to the next over TCP.
  tcp,
  /// The same chain on libfabric's reliable endpoints.
  fabric,
};

/// `auto`, `udp`, `tcp` or `fabric`.
std::string_view to_string(transport value);
std::optional<transport> parse_transport(std::string_view text);

/// What a channel promises for one message.
enum class delivery : std::uint8_t {
  /// Exactly once, in the order sent.
  reliable,
  /// At most once, in no fixed order.
  best_effort,
};

inline constexpr std::size_t max_receivers = 10'000;
inline constexpr std::size_t max_name_size = 255;
inline constexpr std::size_t max_message_size = std::size_t{16} << 20;
inline constexpr std::size_t max_best_effort_size = std::size_t{64} << 10;

}  // namespace grp::multicast
