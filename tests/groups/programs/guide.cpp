// Compiles and runs the snippets of docs/groups.md, and prints what each yields.

#include <chrono>
#include <filesystem>
#include <iostream>
#include <numeric>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>

#include "grp/groups/crew.hpp"
#include "grp/groups/group.hpp"
#include "grp/groups/local_nodes.hpp"

namespace {

using namespace std::chrono_literals;

auto& out = std::cout;

#include "snippets/member.inc"

template <class Answer>
void print_get(caf::actor_system& system, const caf::actor& group) {
  caf::scoped_actor self{system};
  self->request(group, 60s, caf::get_atom_v)
      .receive([](const Answer& x) { out << caf::deep_to_string(x); },
               [](const caf::error& error) { out << grp::describe(error); });
}

void in_one_process() {
  caf::actor_system_config config;
  caf::actor_system system{config};
  caf::scoped_actor self{system};
  {
    out << "first: ";
#include "snippets/first.inc"
  }
  std::vector<caf::actor> actors{system.spawn(calculator), system.spawn(calculator),
                                 system.spawn(calculator)};
  {
    out << "\ncustom: ";
#include "snippets/custom.inc"
    print_get<int>(system, group);
    out << "\nmembership: ";
#include "snippets/membership.inc"
  }
  {
    out << "\nfarm: ";
#include "snippets/farm.inc"
  }
  out << "\nnesting: ";
#include "snippets/nesting.inc"
}

int on_local_nodes(bool is_child) {
  auto program = std::filesystem::read_symlink("/proc/self/exe").string();
#include "snippets/services.inc"

#include "snippets/local_nodes.inc"
  out << "\nlocal nodes: ";
  print_get<numbers>(system, group);
  return 0;
}

int on_crew(int argc, char** argv) {
#include "snippets/services.inc"

#include "snippets/crew.inc"
  out << "\ncrew: ";
  print_get<numbers>(system, group);
  return 0;
}

void on_two_hosts() {
  std::array<caf::actor_system_config, 2> configs;
  for (auto& x : configs) grp::configure(x, grp::reach::network);
  caf::actor_system here{configs[0]};
  caf::actor_system there{configs[1]};
  grp::node client{here, "client"};
  grp::node server{there, "server"};
  auto address = grp::multicast::address::loopback();
#include "snippets/link.inc"
  out << "\nlink: " << grp::describe(error) << ", " << caf::deep_to_string(client.peers()) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) return argv[1] == std::string{"--child"} ? on_local_nodes(true) : on_crew(argc, argv);
  in_one_process();
  on_local_nodes(false);
  on_crew(argc, argv);
  on_two_hosts();
}
