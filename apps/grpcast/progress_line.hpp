#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace grpcast {

/// Shows progress on standard error: in place on a terminal, otherwise as a line each second.
class progress_line {
 public:
  /// Unless `forced`, it shows nothing but on a terminal.
  explicit progress_line(bool forced);

  void show(const std::string& name, std::uint64_t done, std::uint64_t total);

  /// Call before printing anything else.
  void clear();

 private:
  bool on_terminal_;
  bool enabled_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point shown_at_{};
};

/// For example `26.9 MB`.
std::string format_size(double bytes);

}  // namespace grpcast
