#pragma once

#include <sys/types.h>

#include <optional>

#include "tests/multicast/support.hpp"

namespace grp::multicast::test {

using words = std::vector<std::string>;

words operator+(words first, const words& second);

/// A child process, which is killed if it outlives this object.
class process {
 public:
  explicit process(const words& command);
  ~process();

  process(const process&) = delete;
  process& operator=(const process&) = delete;

  /// The exit status; 128 plus the signal if it was killed, and -1 if it runs on past `limit`.
  int wait(std::chrono::seconds limit = long_wait);

  void signal(int number) const;

  /// Its standard output and standard error so far.
  std::string output() const;

  /// Returns whether it prints `text` within `long_wait`.
  bool prints(const std::string& text) const;

 private:
  scratch_folder folder_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace grp::multicast::test
