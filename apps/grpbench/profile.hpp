#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace grp::bench {

using milliseconds = std::chrono::duration<double, std::milli>;

/// The tasks of one benchmark: how long each sleeps, and how many bytes each carries.
struct profile {
  static constexpr std::size_t max_tasks = 10'000'000;
  static constexpr std::size_t max_payload_bytes = std::size_t{16} << 20;
  static constexpr std::chrono::hours max_duration{1};

  std::vector<std::chrono::nanoseconds> tasks;
  std::size_t payload_bytes = 0;
};

enum class shape {
  equal,
  /// Cut off at zero.
  normal,
  /// Rising evenly from nearly zero to twice the mean.
  growing,
  /// Log-normal.
  heavy_tailed,
};

struct recipe {
  shape kind = shape::equal;
  std::size_t tasks = 0;
  milliseconds mean{};
  /// By default a quarter of the mean for `normal`, and twice the mean for `heavy_tailed`.
  std::optional<milliseconds> stddev = {};
  std::size_t payload_bytes = 0;
  std::uint64_t seed = 1;
};

profile generate(const recipe& how);

// These throw `std::runtime_error` with the reason. `save` replaces no file.
void save(const profile& x, const std::filesystem::path& file);
profile load(const std::filesystem::path& file);

/// The time of a farm that costs nothing and knows its workers: each task, in order, goes to the worker
/// that finishes it first. A worker needs its `slowdown` times as long as the profile says.
milliseconds ideal_time(const profile& x, std::span<const double> slowdowns);

milliseconds serial_time(const profile& x);

}  // namespace grp::bench
