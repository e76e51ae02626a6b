#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "multicast/io/descriptor.hpp"

namespace grp::detail {

/// One end of a private socket pair between a parent and its child.
class lifeline {
 public:
  /// Where a child finds its end.
  static constexpr int inherited = 3;

  explicit lifeline(int descriptor) : descriptor_(descriptor) {}

  /// Whether the descriptor is such a socket at all.
  bool is_valid() const;

  /// A failure shows at the next `receive`.
  void send(const std::string& message) const;

  /// Nothing once the other end is closed.
  std::optional<std::string> receive() const;

  /// Whether `receive` would return before the deadline.
  bool wait_until(std::chrono::steady_clock::time_point deadline) const;

 private:
  int descriptor_;
};

/// Where a child finds its lifeline.
enum class wiring {
  /// As `lifeline::inherited`, which keeps messages apart. Its output goes to the parent's standard error.
  own_descriptor,
  /// As its standard output and error.
  standard_streams,
};

/// A child that is killed and reaped with this object. It inherits no descriptor but those of its wiring.
class child_process {
 public:
  /// Throws `std::system_error` if the program cannot be run.
  explicit child_process(const std::vector<std::string>& command, wiring how = wiring::own_descriptor);
  ~child_process();

  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;

  pid_t pid() const { return pid_; }
  lifeline line() const { return lifeline{line_.get()}; }

  /// Only with `wiring::standard_streams`.
  void write_input(const std::string& text) const { lifeline{input_.get()}.send(text); }
  void close_input() { input_ = multicast::detail::descriptor{}; }

  /// All that it writes until it closes its output, or the deadline passes.
  std::string read_output(std::chrono::steady_clock::time_point deadline) const;

  /// Does not wait, so that many children can die at once.
  void kill() const;

  /// Kills and reaps the child, and says how it ended.
  std::string finish();

 private:
  pid_t pid_ = 0;
  multicast::detail::descriptor line_;
  multicast::detail::descriptor input_;
};

/// What a launched command printed, on one line, as the reason why it failed.
std::string as_reason(std::string output);

}  // namespace grp::detail
