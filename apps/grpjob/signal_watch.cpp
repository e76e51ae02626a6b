#include "apps/grpjob/signal_watch.hpp"

#include <csignal>
#include <cstdio>
#include <utility>

#include "apps/grpjob/commands.hpp"

namespace grpjob {
namespace {

sigset_t watched() {
  sigset_t signals;
  sigemptyset(&signals);
  for (int signal : {SIGINT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2}) sigaddset(&signals, signal);
  return signals;
}

}  // namespace

void signal_watch::reserve_signals() {
  auto signals = watched();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void signal_watch::allow_termination() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

signal_watch::signal_watch(std::function<void(bool)> pause, std::function<void()> cancel)
    : pause_(std::move(pause)), cancel_(std::move(cancel)), thread_([this] { watch(); }) {}

signal_watch::~signal_watch() {
  ending_ = true;
  pthread_kill(thread_.native_handle(), SIGUSR2);
  thread_.join();
}

void signal_watch::watch() const {
  auto signals = watched();
  bool paused = false, cancelled = false;
  for (int signal = 0; sigwait(&signals, &signal) == 0 && !ending_;) {
    if (signal == SIGINT || signal == SIGTERM) {
      if (std::exchange(cancelled, true)) std::_Exit(job_failed);
      cancel_();
      continue;
    }
    paused = signal == SIGTSTP ? !paused : signal == SIGUSR1;
    pause_(paused);
    std::fputs(paused ? "grpjob: pausing; Ctrl-Z or SIGUSR2 resumes\n" : "grpjob: resuming\n", stderr);
  }
}

}  // namespace grpjob
