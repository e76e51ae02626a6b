// A key-value store on five replicas, of which one is slow and one forgets. A read takes the first
// answer or that of the majority. The program has a plain actor system, and no node.

#include <iostream>
#include <map>
#include <thread>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>

#include "grp/groups/group.hpp"

namespace {

using namespace std::chrono_literals;

caf::behavior replica(std::chrono::milliseconds delay, bool forgets) {
  auto store = std::make_shared<std::map<std::string, int>>();
  return {
      [=](caf::put_atom, const std::string& key, int value) {
        if (!forgets) (*store)[key] = value;
      },
      [=](caf::get_atom, const std::string& key) {
        std::this_thread::sleep_for(delay);
        return (*store)[key];
      },
  };
}

}  // namespace

int main() {
  caf::actor_system_config config;
  caf::actor_system system{config};
  std::vector<caf::actor> replicas;
  for (auto delay : {0ms, 50ms, 50ms, 50ms, 300ms}) {
    bool forgets = delay == 0ms;
    replicas.push_back(system.spawn<caf::detached>(replica, delay, forgets));
  }

  auto write = grp::on<caf::put_atom>().await(grp::majority).run_to_completion();
  auto quick = grp::make_group(system, replicas, grp::on<caf::get_atom>().await(grp::one));
  auto safe = grp::make_group(system, replicas, write,
                              grp::on<caf::get_atom>().await(grp::agreement<int>).within(5s));

  caf::scoped_actor self{system};
  auto report = [](const caf::error& error) { std::cout << grp::describe(error) << '\n'; };
  auto read = [&](const char* label, const caf::actor& group) {
    std::cout << label << ": ";
    self->request(group, 10s, caf::get_atom_v, "answer")
        .receive([](int x) { std::cout << x << '\n'; }, report);
  };
  self->request(safe, 10s, caf::put_atom_v, "answer", 42).receive([] {}, report);
  read("first answer", quick);
  read("majority", safe);

  self->send_exit(replicas[1], caf::exit_reason::kill);
  self->wait_for(replicas[1]);
  read("majority after a crash", safe);
}
