// Multiplies two matrices on a group: multicast the right one, scatter the left one, merge the rows.
//
//   matrix_product [SIZE [LOCAL_NODES]]
//
// The defaults are 200 and 3. With 0 nodes, four members run in this process.

#include <filesystem>
#include <iostream>
#include <random>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>

#include "grp/groups/group.hpp"
#include "grp/groups/local_nodes.hpp"

using matrix = std::vector<std::vector<double>>;

CAF_BEGIN_TYPE_ID_BLOCK(example, first_custom_type_id)
CAF_ADD_TYPE_ID(example, (std::vector<std::vector<double>>))
CAF_ADD_ATOM(example, example, load_atom, "load")
CAF_ADD_ATOM(example, example, multiply_atom, "multiply")
CAF_END_TYPE_ID_BLOCK(example)

namespace example {

using namespace std::chrono_literals;

matrix multiply(const matrix& left, const matrix& right) {
  matrix product(left.size(), std::vector<double>(right.at(0).size()));
  for (std::size_t i = 0; i < left.size(); ++i) {
    for (std::size_t k = 0; k < right.size(); ++k) {
      for (std::size_t j = 0; j < right[k].size(); ++j) product[i][j] += left[i][k] * right[k][j];
    }
  }
  return product;
}

matrix stack_rows(matrix top, const matrix& bottom) {
  top.insert(top.end(), bottom.begin(), bottom.end());
  return top;
}

matrix random_matrix(std::size_t size, unsigned seed) {
  std::mt19937 random{seed};
  matrix result(size, std::vector<double>(size));
  for (auto& row : result) {
    for (auto& x : row) x = static_cast<double>(random() % 19) - 9;
  }
  return result;
}

/// A member. It knows nothing of groups.
caf::behavior multiplier() {
  auto right = std::make_shared<matrix>();
  return {
      [right](load_atom, const matrix& x) { *right = x; },
      [right](multiply_atom, const matrix& left) { return multiply(left, *right); },
  };
}

[[noreturn]] void fail(const caf::error& error) { throw std::runtime_error{grp::describe(error)}; }

int run(const std::vector<std::string>& arguments) {
  caf::actor_system_config config;
  grp::configure(config, grp::reach::network);
  config.add_message_types<caf::id_block::example>();
  grp::services services{{"multiplier", [](caf::actor_system& system, const caf::message&) {
                            return system.spawn<caf::detached>(multiplier);
                          }}};
  if (arguments == std::vector<std::string>{"node"}) return grp::run_local_node(config, services);

  auto size = arguments.empty() ? 200 : std::stoul(arguments[0]);
  if (size < 1 || size > 5000) throw std::runtime_error{"the size must be from 1 to 5000"};
  caf::actor_system system{config};
  grp::node node{system, "local", services};
  grp::local_nodes children{node, {std::filesystem::read_symlink("/proc/self/exe"), "node"}};
  auto hosts = children.start(arguments.size() < 2 ? 3 : std::stoul(arguments[1]));
  if (!hosts) fail(hosts.error());
  if (hosts->empty()) hosts->assign(4, node.name());
  auto members = node.spawn_members(*hosts, "multiplier");
  if (!members) fail(members.error());

  auto matrices = grp::make_group(system, *members,  //
                                  grp::on<load_atom>().to(grp::all).broadcast().over(grp::reliable_multicast),
                                  grp::on<multiply_atom>()
                                      .to(grp::all)
                                      .scatter(grp::by_weight<matrix>)
                                      .await(grp::all)
                                      .merge(stack_rows));

  auto left = random_matrix(size, 1);
  auto right = random_matrix(size, 2);
  matrix product;
  caf::scoped_actor self{system};
  auto began = std::chrono::steady_clock::now();
  // The scatter cannot overtake the multicast, so there is no need to wait in between.
  auto loaded = self->request(matrices, 10min, load_atom_v, right);
  self->request(matrices, 10min, multiply_atom_v, left)
      .receive([&](matrix& x) { product = std::move(x); }, fail);
  loaded.receive([] {}, fail);
  auto time = std::chrono::steady_clock::now() - began;

  bool equal = product == multiply(left, right);
  std::cout << size << " x " << size << " on " << members->size() << " members in " << time / 1ms
            << " ms: " << (equal ? "equal to" : "NOT equal to") << " the serial product\n";
  return equal ? 0 : 1;
}

}  // namespace example

int main(int argc, char** argv) {
  try {
    return example::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "matrix_product: " << error.what() << "\nusage: matrix_product [SIZE [LOCAL_NODES]]\n";
    return 2;
  }
}
