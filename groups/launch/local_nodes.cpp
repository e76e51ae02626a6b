// On the lifeline, the parent sends a child its name and the three parts of its credentials. The child
// answers with the endpoint on which it listens, or with the reason why it cannot.

#include "grp/groups/local_nodes.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <future>
#include <list>
#include <thread>

#include <fmt/core.h>
#include <caf/actor_system.hpp>

#include "groups/launch/child_process.hpp"

namespace grp {
namespace {

constexpr std::chrono::seconds start_timeout{30};

/// Children that were started together. The kernel kills a child when the thread that started it
/// ends, rather than its process, so each brood has a thread that only waits.
class brood {
 public:
  /// Throws `std::system_error` if the program cannot be run.
  void start(const std::vector<std::string>& command, const std::vector<std::string>& names) {
    std::packaged_task<void()> spawn_all{[&] {
      for (const auto& name : names) children.try_emplace(name, command);
    }};
    auto spawned = spawn_all.get_future();
    keeper_ = std::jthread{[task = std::move(spawn_all), ended = ended_.get_future()]() mutable {
      task();
      ended.wait();
    }};
    spawned.get();
  }

  ~brood() {
    for (const auto& entry : children) entry.second.kill();
    ended_.set_value();
  }

  std::map<std::string, detail::child_process> children;

 private:
  std::promise<void> ended_;
  std::jthread keeper_;
};

/// Why the child did not come up; empty if it is linked.
std::string link_to(node& parent, const std::string& name, detail::child_process& child,
                    std::chrono::steady_clock::time_point deadline) {
  if (!child.line().wait_until(deadline)) {
    return "it did not answer within " + std::to_string(start_timeout.count()) + " s";
  }
  auto answer = child.line().receive();
  if (!answer) return child.finish();
  auto endpoint = multicast::endpoint::parse(*answer);
  if (!endpoint) return *answer;
  auto error = parent.connect(name, *endpoint);
  return error ? describe(error) : std::string{};
}

}  // namespace

struct local_nodes::state {
  node& parent;
  std::vector<std::string> command;
  std::optional<authority> issuer = {};
  std::list<brood> broods = {};
  std::size_t count = 0;

  caf::error start(brood& fresh, const std::vector<std::string>& names) {
    // The children load while the credentials are made.
    fresh.start(command, names);
    auto deadline = std::chrono::steady_clock::now() + start_timeout;
    auto signer = issuer ? *issuer : authority::generate();
    for (const auto& name : names) {
      auto identity = signer.issue(name);
      for (const auto& x :
           {name, identity.authority_certificate, identity.certificate, identity.private_key}) {
        fresh.children.at(name).line().send(x);
      }
    }
    if (!issuer) {
      if (auto error = parent.enable_network({signer.issue(parent.name())})) return error;
      issuer = signer;
    }
    for (const auto& name : names) {
      auto reason = link_to(parent, name, fresh.children.at(name), deadline);
      if (!reason.empty())
        return make_error(errc::launch_failed, fmt::format("node {} did not start: {}", name, reason));
    }
    return {};
  }
};

local_nodes::local_nodes(node& parent, std::vector<std::string> command)
    : state_(new state{parent, std::move(command)}) {}

local_nodes::~local_nodes() = default;

caf::expected<std::vector<std::string>> local_nodes::start(std::size_t count) {
  if (state_->command.empty()) return make_error(errc::launch_failed, "local nodes need a command to run");
  if (count > max_count) {
    return make_error(errc::launch_failed,
                      "at most " + std::to_string(max_count) + " local nodes start at once");
  }
  std::vector<std::string> names;
  if (count == 0) return names;
  while (names.size() < count) names.push_back('n' + std::to_string(++state_->count));
  caf::error error;
  try {
    error = state_->start(state_->broods.emplace_back(), names);
  } catch (const std::runtime_error& failure) {
    error = make_error(errc::launch_failed, std::string{"local nodes did not start: "} + failure.what());
  }
  if (!error) return names;
  state_->broods.pop_back();
  return error;
}

std::optional<pid_t> local_nodes::pid(const std::string& name) const {
  for (const auto& x : state_->broods) {
    if (auto found = x.children.find(name); found != x.children.end()) return found->second.pid();
  }
  return {};
}

int run_local_node(caf::actor_system_config& config, services offered) {
  // This reaches even a stopped child. The lifeline covers a parent that died before this line.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  detail::lifeline line{detail::lifeline::inherited};
  if (!line.is_valid()) {
    std::fputs("A local node cannot be started by hand.\n", stderr);
    return 2;
  }
  caf::actor_system system{config};
  auto next = [&line] { return line.receive().value_or(""); };
  node self{system, next(), std::move(offered)};
  auto error = self.enable_network({{next(), next(), next()}});
  auto endpoint = error ? error : self.listen();
  line.send(endpoint ? to_string(*endpoint) : describe(endpoint.error()));
  if (!endpoint) return 2;
  while (line.receive()) {
  }
  // A node holds nothing that outlasts its parent, and its actors may be deep in a computation.
  _exit(0);
}

}  // namespace grp
