#pragma once

#include <chrono>
#include <cstdint>

namespace grp::detail {

using time_point = std::chrono::steady_clock::time_point;
using seconds = std::chrono::duration<double>;

/// Each counts upwards within its scope, so that the order of ids is the order of events.
enum class member_id : std::uint32_t {};
enum class call_id : std::uint64_t {};
enum class part_id : std::size_t {};

/// Names one message to one member. It travels as the 60-bit id of a CAF request, which leaves
/// 28 bits for the member.
struct ticket {
  static constexpr std::uint32_t max_member = (1U << 28) - 1;

  member_id member{};
  std::uint32_t serial = 0;

  std::uint64_t number() const { return static_cast<std::uint64_t>(member) << 32 | serial; }

  static ticket from(std::uint64_t number) {
    return {static_cast<member_id>(number >> 32), static_cast<std::uint32_t>(number)};
  }
};

}  // namespace grp::detail
