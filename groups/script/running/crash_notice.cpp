#include "groups/script/running/crash_notice.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

namespace grp::script {
namespace {

thread_local const std::string* running = nullptr;

/// A child that a strategy forks may exit as it likes.
const pid_t own_process = getpid();

/// Safe in a signal handler.
void blame(std::string_view deed) {
  using text = std::string_view;
  for (auto part : {text{program_invocation_short_name}, text{": "}, text{*running}, deed}) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) return;
  }
}

void on_crash(int signal) {
  if (running != nullptr) blame(" crashed\n");
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_exit_call() {
  if (running == nullptr || getpid() != own_process) return;
  std::fflush(nullptr);
  blame(" called exit\n");
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

void crash_notice::enable() {
  std::atexit(on_exit_call);
  for (int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    // A sanitizer's handler tells more.
    struct sigaction before {};
    if (sigaction(signal, nullptr, &before) == 0 && before.sa_handler == SIG_DFL)
      std::signal(signal, on_crash);
  }
}

crash_notice::crash_notice(const std::string& culprit) { running = &culprit; }

crash_notice::~crash_notice() { running = nullptr; }

}  // namespace grp::script
