#pragma once

#include <functional>
#include <memory>

#include "multicast/wire/types.hpp"

namespace asio {
class io_context;
}

namespace grp::multicast::detail {

/// An Asio context on a thread of its own. The sockets and timers on it are used from that thread only,
/// and call no handler after they are destroyed.
class event_loop {
 public:
  event_loop();
  ~event_loop();

  /// Thread-safe. Tasks run in order; those posted after `join` has returned never run.
  void post(std::function<void()> task);

  /// Waits until no task, socket or timer is left to run.
  void join();

  asio::io_context& context();

 private:
  struct state;
  std::unique_ptr<state> state_;
};

class timer {
 public:
  timer(event_loop& loop, std::function<void()> on_expiry);
  ~timer();

  /// Makes the timer expire no later than `when`. It may expire sooner, for an earlier call.
  void expire_by(time_point when);

 private:
  struct state;
  std::shared_ptr<state> state_;
};

inline time_point clock_now() { return std::chrono::steady_clock::now(); }

}  // namespace grp::multicast::detail
