#include "multicast/io/event_loop.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <thread>

namespace grp::multicast::detail {
namespace {

/// Asks for short turns on the processor, which since Linux 6.12 also come sooner. The thread's share stays
/// the same, but on a busy host it answers before the sender's window has run dry.
void ask_for_short_turns() {
  // The kernel's `sched_attr`, which the C library does not declare.
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t turn_nanoseconds, deadline, period;
  } thread{};
  if (syscall(SYS_sched_getattr, 0, &thread, sizeof thread, 0) != 0 || thread.policy != SCHED_OTHER) return;
  thread.turn_nanoseconds = 200'000;
  syscall(SYS_sched_setattr, 0, &thread, 0);
}

}  // namespace

struct event_loop::state {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
  std::thread thread{[this] {
    ask_for_short_turns();
    context.run();
  }};
};

event_loop::event_loop() : state_(std::make_unique<state>()) {}

event_loop::~event_loop() { join(); }

void event_loop::post(std::function<void()> task) { asio::post(state_->context, std::move(task)); }

void event_loop::join() {
  state_->work.reset();
  if (state_->thread.joinable()) state_->thread.join();
}

asio::io_context& event_loop::context() { return state_->context; }

struct timer::state {
  asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>,
                             asio::io_context::executor_type>
      clock;
  std::function<void()> on_expiry;
  time_point armed = never;
  bool destroyed = false;
};

timer::timer(event_loop& loop, std::function<void()> on_expiry)
    : state_(new state{decltype(state::clock)(loop.context()), std::move(on_expiry)}) {}

timer::~timer() {
  state_->destroyed = true;
  state_->clock.cancel();
}

void timer::expire_by(time_point when) {
  if (when >= state_->armed) return;
  state_->armed = when;
  state_->clock.expires_at(when);
  state_->clock.async_wait([self = state_, when](std::error_code failed) {
    if (failed || self->destroyed || self->armed != when) return;
    self->armed = never;
    self->on_expiry();
  });
}

}  // namespace grp::multicast::detail
