// The shape of a data-parallel program: load a large input everywhere, then farm small tasks over it.
//
//   count_lines LOCAL_NODES FILE...
//
// prints each file's number of lines, and on standard error what each member did.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>

#include "grp/groups/group.hpp"
#include "grp/groups/local_nodes.hpp"

namespace lines {

struct task {
  std::uint64_t first = 0;
  std::uint64_t size = 0;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, task& x) {
  return f(x.first, x.size);
}

}  // namespace lines

// Every type that crosses to another node needs an id: here a chunk of tasks and its results.
CAF_BEGIN_TYPE_ID_BLOCK(lines, first_custom_type_id)
CAF_ADD_TYPE_ID(lines, (std::vector<lines::task>))
CAF_ADD_TYPE_ID(lines, (std::vector<std::uint64_t>))
CAF_ADD_ATOM(lines, lines, load_atom, "load")
CAF_ADD_ATOM(lines, lines, count_atom, "count")
CAF_END_TYPE_ID_BLOCK(lines)

namespace lines {
namespace {

caf::behavior counter() {
  auto file = std::make_shared<grp::bytes>();
  return {
      [file](load_atom, const grp::bytes& content) { *file = content; },
      [file](count_atom, const std::vector<task>& chunk) {
        std::vector<std::uint64_t> counts;
        for (auto [first, size] : chunk) {
          auto text = file->text().substr(first, size);
          counts.push_back(std::count(text.begin(), text.end(), '\n'));
        }
        return counts;
      },
  };
}

grp::services services() {
  auto spawn = [](caf::actor_system& system, const caf::message&) {
    return system.spawn<caf::detached>(counter);
  };
  return {{"counter", spawn}};
}

grp::bytes map_file(const std::string& path) {
  auto size = std::filesystem::file_size(path);
  if (size == 0) return {};
  int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (data == MAP_FAILED) throw std::runtime_error{"cannot read " + path};
  return {std::string_view{static_cast<const char*>(data), size},
          std::shared_ptr<void>{data, [size](void* x) { munmap(x, size); }}};
}

[[noreturn]] void fail(const caf::error& error) { throw std::runtime_error{grp::describe(error)}; }

std::uint64_t count(caf::scoped_actor& self, const caf::actor& group, const grp::bytes& file) {
  self->request(group, caf::infinite, load_atom_v, file).receive([] {}, fail);
  constexpr std::uint64_t task_size = 65'536;
  std::vector<task> tasks;
  for (std::uint64_t first = 0; first < file.size(); first += task_size) tasks.push_back({first, task_size});
  std::uint64_t total = 0;
  auto add_up = [&](const std::vector<grp::outcome<std::uint64_t>>& outcomes) {
    for (const auto& x : outcomes) {
      if (x.error) fail(x.error);  // errc::abandoned for a task that killed its members
      total += x.value;
    }
  };
  self->request(group, caf::infinite, count_atom_v, std::move(tasks)).receive(add_up, fail);
  return total;
}

int run(const std::vector<std::string>& arguments) {
  bool is_child = arguments.at(0) == "node";
  std::size_t node_count = is_child ? 0 : std::stoul(arguments[0]);

  caf::actor_system_config config;
  grp::configure(config, is_child || node_count > 0 ? grp::reach::network : grp::reach::process);
  config.add_message_types<caf::id_block::lines>();
  config.set("scheduler.max-threads", 1);  // The counter has a thread of its own.
  if (is_child) return grp::run_local_node(config, services());

  caf::actor_system system{config};
  grp::node node{system, "local", services()};
  grp::local_nodes children{node, {std::filesystem::read_symlink("/proc/self/exe"), "node"}};
  auto names = children.start(node_count);
  if (!names) fail(names.error());
  names->insert(names->begin(), node.name());
  auto members = node.spawn_members(*names, "counter");
  if (!members) fail(members.error());

  auto group = grp::make_group(
      system, *members,
      grp::on<load_atom>().over(grp::reliable_multicast).retained().await(grp::answer_from("local")),
      grp::on<count_atom>().farm<task>().idempotent().outcomes<std::uint64_t>());

  caf::scoped_actor self{system};
  for (std::size_t i = 1; i < arguments.size(); ++i)
    std::cout << count(self, group, map_file(arguments[i])) << '\n';
  auto report = [](const std::vector<grp::member_stats>& all) {
    for (const auto& x : all)
      std::cerr << x.name << ": " << x.tasks_done << " done, " << x.tasks_reassigned << " reassigned\n";
  };
  self->request(group, caf::infinite, grp::stats_atom_v).receive(report, fail);
  return 0;
}

}  // namespace
}  // namespace lines

int main(int argc, char** argv) {
  try {
    return lines::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "count_lines: " << error.what() << '\n';
    return 2;
  }
}
