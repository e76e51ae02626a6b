#pragma once

#include <sys/wait.h>

#include <csignal>

namespace grp::test {

/// Returns when a child process has stopped. Its threads may run on for a while after the signal.
inline void freeze(pid_t child) {
  ::kill(child, SIGSTOP);
  siginfo_t state{};
  ::waitid(P_PID, child, &state, WSTOPPED | WEXITED | WNOWAIT);
}

}  // namespace grp::test
