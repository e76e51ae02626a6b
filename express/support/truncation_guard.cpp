#include "express/support/truncation_guard.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <mutex>

#include "express/support/pages.hpp"

namespace grp::express {
namespace {

struct range {
  std::atomic<const char*> begin;
  std::atomic<const char*> end;
};

std::array<range, 256> watched;
struct sigaction previous_action;

void on_bus_error(int, siginfo_t* info, void*) {
  char* address = static_cast<char*>(info->si_addr);
  for (const range& mapping : watched) {
    if (address < mapping.begin.load() || address >= mapping.end.load()) continue;
    char* page = address - reinterpret_cast<std::uintptr_t>(address) % page_size();
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (mmap(page, mapping.end.load() - page, PROT_READ, flags, -1, 0) != MAP_FAILED) return;
  }
  sigaction(SIGBUS, &previous_action, nullptr);
}

}  // namespace

bool truncation_guard::watch(std::string_view mapping) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action {};
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, &previous_action);
  });
  for (std::size_t i = 0; i < watched.size() && !slot_; ++i) {
    if (const char* unused = nullptr; !watched[i].begin.compare_exchange_strong(unused, mapping.data()))
      continue;
    watched[i].end = mapping.data() + mapping.size();
    slot_ = i;
  }
  return slot_.has_value();
}

void truncation_guard::forget() {
  if (!slot_) return;
  watched[*slot_].end = nullptr;
  watched[*slot_].begin = nullptr;
  slot_.reset();
}

}  // namespace grp::express
