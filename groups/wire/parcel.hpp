#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <caf/expected.hpp>
#include <caf/fwd.hpp>

#include "grp/groups/bytes.hpp"

namespace grp::detail {

/// The arguments of several messages, each serialised once. Piece 0 holds them one after another;
/// the further pieces are large `bytes` that it refers to, which are never copied.
struct parcel {
  /// Smaller `bytes` cost less to copy than to ask a cache for.
  static constexpr std::size_t min_piece_size = 4096;
  static constexpr std::uint64_t max_piece_size = std::uint64_t{8} << 30;

  std::vector<bytes> pieces;
  /// For each message, where its arguments begin in piece 0.
  std::vector<std::vector<std::uint64_t>> contents;
};

caf::expected<parcel> pack(caf::actor_system& system, std::span<const caf::message> messages);

/// Rebuilds the messages that `contents` lists. Actor handles in them are resolved with `proxies`.
caf::expected<std::vector<caf::message>> unpack(caf::actor_system& system, caf::proxy_registry* proxies,
                                                const parcel& packed);

}  // namespace grp::detail
