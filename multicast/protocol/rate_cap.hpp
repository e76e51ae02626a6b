#pragma once

#include "multicast/protocol/repair_head.hpp"

namespace grp::multicast::detail {

/// Holds all that a wire sends to a rate, by closing for as long as the bytes so far take at that rate.
class rate_cap final : public send_gate {
 public:
  /// A rate of 0 is no cap.
  rate_cap(const secure_wire& wire, std::uint64_t bits_per_second)
      : wire_(wire), bits_per_second_(bits_per_second) {}

  bool is_open(agenda& plan) override {
    if (bits_per_second_ == 0) return true;
    const std::chrono::duration<double> cost(8.0 * (wire_.bytes_sent() - charged_) / bits_per_second_);
    charged_ = wire_.bytes_sent();
    paid_until_ = std::max(paid_until_, plan.now() - credit) + std::chrono::ceil<duration>(cost);
    if (paid_until_ <= plan.now()) return true;
    plan.due(std::max(paid_until_, plan.now() + credit / 4));
    return false;
  }

 private:
  /// Unused time that may be made up for, since timers fire late.
  static constexpr duration credit = 4ms;

  const secure_wire& wire_;
  std::uint64_t bits_per_second_;
  std::uint64_t charged_ = 0;
  time_point paid_until_{};
};

}  // namespace grp::multicast::detail
