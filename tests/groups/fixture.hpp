#pragma once

#include <future>
#include <memory>
#include <optional>

#include <gmock/gmock.h>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

#include "grp/groups/local_nodes.hpp"
#include "tests/groups/worker.hpp"

namespace grp::test {

using namespace std::chrono_literals;
using numbers = std::vector<int>;

/// A request that is under way.
class pending_answer {
 public:
  explicit pending_answer(std::future<caf::message> answer) : answer_(answer.share()) {}

  /// Waits, and throws if the answer is not a `T`.
  template <class T>
  T get() const {
    const auto& x = wait();
    if (!x.match_elements<T>())
      throw std::runtime_error{"unexpected answer: " + describe(error()) + to_string(x)};
    return x.get_as<T>(0);
  }

  /// Waits, and returns the error, if there is one.
  caf::error error() const;

  bool is_ready() const { return answer_.wait_for(0s) == std::future_status::ready; }

 private:
  const caf::message& wait() const;

  std::shared_future<caf::message> answer_;
};

enum class hosting { one_process, local_nodes };

/// A node named "local", and workers named n1, n2, ... with the numbers 1, 2, ..., either beside it or
/// each in a process of its own.
class with_workers : public testing::Test {
 protected:
  explicit with_workers(hosting where = hosting::local_nodes);
  ~with_workers() override;

  /// Starts more workers.
  std::vector<member> workers(std::size_t count, std::optional<int> number = {});

  template <class... Ts>
  pending_answer ask(const caf::actor& whom, Ts&&... arguments) {
    return request(whom, caf::make_message(std::forward<Ts>(arguments)...));
  }

  /// The next message that was sent to the caller of `ask` and is not an answer.
  caf::message next_mail();

  /// Ends the worker's process, or its actor if it has none.
  void kill(const member& worker);

  /// Returns once the worker reads no more mail.
  void pause(const member& worker);
  void resume(const member& worker);

  /// Returns once the group's view has that many ordinary actors.
  void await_size(const caf::actor& group, std::size_t actors);

  member_stats stats_of(const caf::actor& group, const std::string& name);

  /// Ends the actor that sends the requests.
  void end_caller();

  static numbers up_to(int count);
  static numbers squares(numbers xs, int plus = 0);

  /// Seeded bytes that do not compress.
  static bytes noise(std::size_t size);

  hosting where;
  caf::actor_system_config config;
  caf::actor_system system;
  node local;
  local_nodes children;

 private:
  class caller;
  struct mailbox;

  pending_answer request(const caf::actor& whom, caf::message content);

  std::shared_ptr<mailbox> mail_;
  caf::actor caller_;
  int started_ = 0;
};

/// Runs each test in one process, and across processes.
class anywhere : public with_workers, public testing::WithParamInterface<hosting> {
 protected:
  anywhere() : with_workers(GetParam()) {}
};

inline const auto both_hostings = testing::Values(hosting::one_process, hosting::local_nodes);

inline void PrintTo(hosting x, std::ostream* out) {
  *out << (x == hosting::one_process ? "one_process" : "local_nodes");
}

/// Polls for up to a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace grp::test

namespace caf {

inline void PrintTo(const error& x, std::ostream* out) { *out << grp::describe(x); }

}  // namespace caf
