#pragma once

#include <algorithm>
#include <bitset>

#include "multicast/wire/types.hpp"

namespace grp::multicast::detail {

/// Remembers which packet numbers of one origin have arrived. What is too old to tell counts as seen.
class replay_window {
 public:
  static constexpr std::size_t width = 2048;

  /// Returns whether `number` is new, and notes it.
  bool admit(packet_number number) {
    if (number > highest_) {
      for (auto skipped = std::min<packet_number>(number - highest_, width); skipped-- > 0;)
        seen_[(number - skipped) % width] = false;
      highest_ = number;
    } else if (highest_ - number >= width || seen_[number % width]) {
      return false;
    }
    seen_[number % width] = true;
    return true;
  }

 private:
  packet_number highest_ = 0;
  std::bitset<width> seen_;
};

}  // namespace grp::multicast::detail
