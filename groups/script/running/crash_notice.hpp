#pragma once

#include <string>

namespace grp::script {

/// While it lives, a crash of this thread, or its call to `exit`, prints `culprit` to standard error. The
/// process then ends as it would have, but never with status 0.
class crash_notice {
 public:
  /// Call this once, in a program that runs strategies. Without it, notices do nothing.
  static void enable();

  /// `culprit` must outlive the notice.
  explicit crash_notice(const std::string& culprit);
  ~crash_notice();

  crash_notice(const crash_notice&) = delete;
  crash_notice& operator=(const crash_notice&) = delete;
};

}  // namespace grp::script
