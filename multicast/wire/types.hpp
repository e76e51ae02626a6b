#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

namespace grp::multicast::detail {

using namespace std::chrono_literals;

using byte_view = std::span<const std::byte>;
using byte_span = std::span<std::byte>;
using time_point = std::chrono::steady_clock::time_point;
using duration = std::chrono::steady_clock::duration;

inline constexpr time_point never = time_point::max();

/// The sender is 0; receivers count from 1 in the order in which they were listed.
enum class member_id : std::uint16_t { sender = 0 };

/// A lane is a set of receivers that move through the payload together. Relay lanes count up from 2.
enum class lane_id : std::uint32_t { none = 0, multicast = 1 };

/// Tells the sessions at one receiver apart.
enum class session_id : std::uint32_t {};

/// Numbers the blocks of a payload from 0.
using block_index = std::uint64_t;

/// Numbers the packets that one member sends on one path, from 1.
using packet_number = std::uint64_t;

constexpr bool is_relay(lane_id lane) { return lane > lane_id::multicast; }

inline double seconds(duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace grp::multicast::detail
