#include <caf/actor_system_config.hpp>

#include "grp/groups/local_nodes.hpp"
#include "tests/groups/worker.hpp"

int main() {
  caf::actor_system_config config;
  grp::test::configure_for_tests(config, grp::reach::network);
  return grp::run_local_node(config, grp::test::test_services(true));
}
