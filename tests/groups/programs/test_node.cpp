// Without arguments, a local node with the tests' services. With `parent`, it starts two of them, prints
// their process ids and waits to be killed.

#include <unistd.h>

#include <iostream>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

#include "grp/groups/local_nodes.hpp"
#include "tests/groups/worker.hpp"

int main(int argc, char** argv) {
  caf::actor_system_config config;
  grp::test::configure_for_tests(config, grp::reach::network);
  if (argc == 1) return grp::run_local_node(config, grp::test::test_services(true));

  caf::actor_system system{config};
  grp::node parent{system, "parent"};
  grp::local_nodes children{parent, {argv[0]}};
  if (!children.start(2)) return 2;
  std::cout << getpid() << ' ' << *children.pid("n1") << ' ' << *children.pid("n2") << std::endl;
  pause();
}
