#include "tests/groups/worker.hpp"

#include <csignal>
#include <numeric>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>

namespace grp::test {
namespace {

using numbers = std::vector<int>;

class worker final : public caf::event_based_actor {
 public:
  worker(caf::actor_config& config, std::string name, int number, bool in_child)
      : event_based_actor(config), name_(std::move(name)), number_(number), in_child_(in_child) {}

  caf::behavior make_behavior() override {
    return {
        [this](name_atom) { return name_; },
        [this](name_atom, int) { return name_; },
        [this](number_atom) -> caf::result<int> {
          if (number_ < 0) return make_error(caf::sec::invalid_argument, name_ + " has no number");
          return number_;
        },
        [](sum_atom, const numbers& xs) { return std::accumulate(xs.begin(), xs.end(), 0); },
        [](sum_atom, const numbers& xs, counted y) { return std::accumulate(xs.begin(), xs.end(), y.value); },
        [](sum_atom, const numbers& xs, const numbers& ys, int factor) {
          return factor * std::inner_product(xs.begin(), xs.end(), ys.begin(), 0);
        },
        [this](square_atom, numbers& tasks) { return square(tasks); },
        [this](load_atom, const bytes& content) -> caf::result<void> {
          if (content.text() == name_) return caf::sec::invalid_argument;
          loaded_ = content;
          return caf::unit;
        },
        [this](loaded_atom) { return loaded_; },
        [this](note_atom, int x) { notes_.push_back(x); },
        [this](note_atom, int x, const bytes&) { notes_.push_back(x); },
        [this](notes_atom) { return notes_; },
        [](spin_atom, int milliseconds) {
          auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds{milliseconds};
          while (std::chrono::steady_clock::now() < end) std::this_thread::yield();
        },
        [this](pause_atom) {
          set_default_handler(caf::skip);
          become(caf::keep_behavior, [this](resume_atom) {
            set_default_handler(caf::print_and_drop);
            unbecome();
          });
        },
        [this](ask_atom, const caf::actor& other, const bytes&) { return delegate(other, name_atom_v); },
    };
  }

 private:
  caf::result<numbers> square(numbers& tasks) {
    for (auto& x : tasks) {
      if (x == bad_task) return make_error(caf::sec::invalid_argument, "bad task");
      if (x == fatal_task) {
        if (in_child_) std::raise(SIGKILL);
        quit(caf::exit_reason::kill);
        return caf::delegated<numbers>{};
      }
      x = x * x + static_cast<int>(loaded_.size());
    }
    return tasks;
  }

  std::string name_;
  int number_;
  bool in_child_;
  bytes loaded_;
  numbers notes_;
};

}  // namespace

services test_services(bool in_child) {
  auto spawn = [in_child](caf::actor_system& system, const std::string& name, int number) {
    return system.spawn<worker, caf::detached>(name, number, in_child);
  };
  return {
      {"worker",
       [spawn](caf::actor_system& system, const caf::message& x) {
         if (!x.match_elements<std::string, int>()) return caf::actor{};
         return spawn(system, x.get_as<std::string>(0), x.get_as<int>(1));
       }},
      {"summer",
       [spawn](caf::actor_system& system, const caf::message& x) {
         const auto& xs = x.get_as<numbers>(0);
         return spawn(system, "summer", std::accumulate(xs.begin(), xs.end(), 0));
       }},
      {"subgroup",
       [](caf::actor_system& system, const caf::message& x) {
         return make_group(system, x.get_as<std::vector<member>>(0), nested_rules());
       }},
  };
}

void configure_for_tests(caf::actor_system_config& config, reach scope) {
  configure(config, scope);
  config.add_message_types<caf::id_block::grp_test>();
  config.set("scheduler.max-threads", 2);
}

std::vector<rule> nested_rules() {
  return {
      on<load_atom>().over(reliable_multicast).retained(),
      on<number_atom>().outcomes<int>(),
      on<sum_atom>().scatter(by_weight<numbers>).idempotent().merge([](int x, int y) { return x + y; }),
      // Without hedging, so that a member that is slow to be scheduled still does its tasks.
      on<square_atom>().farm<int>().idempotent({.hedge = false}).gather<int>(),
      on<note_atom>(),
      on<name_atom>().collect(
          {.finish = [](std::span<reply>) { return caf::make_message(std::vector<float>{}); }}),
  };
}

}  // namespace grp::test
