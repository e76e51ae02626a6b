#pragma once

#include <unistd.h>

#include <csignal>
#include <initializer_list>

namespace grpcast {

/// Lets the main thread sleep until the work is done or the user interrupts it. Make it before any
/// thread starts, so that they all leave these signals to it.
class stop_signal {
 public:
  stop_signal() {
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) sigaddset(&signals_, signal);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  /// From any thread.
  static void raise() { kill(getpid(), SIGUSR1); }

  void wait() const {
    int signal = 0;
    sigwait(&signals_, &signal);
  }

 private:
  sigset_t signals_{};
};

}  // namespace grpcast
