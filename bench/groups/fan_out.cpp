// Times a group call beside the same fan-out written by hand in CAF. bench/groups/run starts it.
//
//   fan_out call MEMBERS LOCAL_NODES             small calls, in microseconds each
//   fan_out idle LOCAL_NODES SECONDS             the CPU share of idle nodes
//   fan_out freeze ROUNDS                        how long a frozen node stays in the view
//   fan_out keys DIR NAME...                     writes credentials for the two below
//   fan_out serve DIR NAME ADDRESS               a node, until its standard input ends
//   fan_out broadcast DIR ADDRESS MB ADDRESS...  to the nodes n1, n2, ... there, in milliseconds

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>
#include <random>
#include <thread>

#include <fmt/core.h>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>

#include "grp/groups/group.hpp"
#include "grp/groups/local_nodes.hpp"

namespace {

using arguments = std::vector<std::string>;
using seconds = std::chrono::duration<double>;
using results = std::vector<int>;

constexpr std::uint16_t port = 7480;

[[noreturn]] void fail(const caf::error& error) { throw std::runtime_error{grp::describe(error)}; }

template <class T>
T value_of(caf::expected<T> x) {
  if (!x) fail(x.error());
  return std::move(*x);
}

caf::behavior responder() {
  return {
      [](caf::get_atom, int x) { return x + 1; },
      [](caf::get_atom, const grp::bytes& x) { return static_cast<int>(x.size()); },
  };
}

const grp::services services{
    {"responder", [](caf::actor_system& system, const caf::message&) { return system.spawn(responder); }}};

/// Asks every member and gathers the answers in order, with no failure detection.
template <class Argument, class Done>
void fan_out(caf::event_based_actor* self, const std::vector<grp::member>& members, const Argument& x,
             Done done) {
  auto state = std::make_shared<std::pair<results, std::size_t>>(results(members.size()), members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    self->request(members[i].handle, caf::infinite, caf::get_atom_v, x)
        .then([state, i, done](int answer) mutable {
          state->first[i] = answer;
          if (--state->second == 0) done(state->first);
        });
  }
}

/// The hand-written counterpart of a group: an actor that any caller can ask.
caf::behavior coordinator(caf::event_based_actor* self, const std::vector<grp::member>& members) {
  return {[self, members](caf::get_atom, int x) {
    fan_out(self, members, x,
            [promise = self->make_response_promise()](const results& all) mutable { promise.deliver(all); });
  }};
}

/// Makes one call, and passes its results on.
using caller = std::function<void(caf::event_based_actor*, std::function<void(const results&)>)>;

template <class Argument>
caller through(const caf::actor& target, const Argument& x) {
  return [=](caf::event_based_actor* self, auto done) {
    self->request(target, caf::infinite, caf::get_atom_v, x).then([done](const results& all) { done(all); });
  };
}

template <class Argument>
caller directly(const std::vector<grp::member>& members, const Argument& x) {
  return [=](caf::event_based_actor* self, auto done) { fan_out(self, members, x, done); };
}

void call_repeatedly(caf::event_based_actor* self, const caller* call, const results* expected, int count) {
  if (count == 0) return self->quit();
  (*call)(self, [=](const results& all) {
    if (all != *expected) return self->quit(caf::sec::unexpected_response);
    call_repeatedly(self, call, expected, count - 1);
  });
}

/// The median time of a call for each caller. They take turns, so that noise meets all alike.
std::vector<seconds> race(caf::actor_system& system, const std::vector<caller>& callers,
                          const results& expected, int rounds, int calls) {
  std::vector<std::vector<seconds>> times(callers.size());
  caf::scoped_actor self{system};
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < callers.size(); ++i) {
      auto began = std::chrono::steady_clock::now();
      self->spawn<caf::monitored>(
          [&](caf::event_based_actor* client) { call_repeatedly(client, &callers[i], &expected, calls); });
      self->receive([](const caf::down_msg& x) {
        if (x.reason && x.reason != caf::exit_reason::normal) fail(x.reason);
      });
      times[i].push_back(seconds{std::chrono::steady_clock::now() - began} / calls);
    }
  }
  std::vector<seconds> medians;
  for (auto& x : times) {
    std::sort(x.begin(), x.end());
    medians.push_back(x[x.size() / 2]);
  }
  return medians;
}

void time_calls(grp::node& node, const arguments& hosts, std::size_t count) {
  arguments where;
  while (where.size() < count)
    where.push_back(hosts.empty() ? node.name() : hosts[where.size() % hosts.size()]);
  auto members = value_of(node.spawn_members(where, "responder"));
  auto& system = node.system();
  auto group = grp::make_group(system, members, grp::on<caf::get_atom>().gather<int>());
  auto by_hand = system.spawn(coordinator, members);
  auto times = race(system, {through(group, 1), through(by_hand, 1), directly(members, 1)}, results(count, 2),
                    31, static_cast<int>((hosts.empty() ? 20'000 : 2000) / count + 1));
  fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.2f} | {:.1f} | {:.2f} |\n", count, hosts.size(),
             times[0].count() * 1e6, times[1].count() * 1e6, times[0] / times[1], times[2].count() * 1e6,
             times[0] / times[2]);
  caf::anon_send_exit(by_hand, caf::exit_reason::user_shutdown);
}

seconds cpu_time(pid_t pid) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
    throw std::runtime_error{"a node has ended"};
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

grp::bytes noise(std::size_t size) {
  std::mt19937 random{size};
  std::string text(size, '\0');
  std::generate(text.begin(), text.end(), std::ref(random));
  return grp::bytes{std::move(text)};
}

caf::actor multicasting_group(grp::node& node, const std::vector<grp::member>& members) {
  return grp::make_group(node.system(), members,
                         grp::on<caf::get_atom>().over(grp::reliable_multicast).gather<int>());
}

void time_idling(grp::node& node, const grp::local_nodes& children, const arguments& hosts, seconds period) {
  // One broadcast first, so that the multicast threads exist.
  constexpr int size = 100'000;
  auto group = multicasting_group(node, value_of(node.spawn_members(hosts, "responder")));
  race(node.system(), {through(group, noise(size))}, results(hosts.size(), size), 1, 1);
  std::vector<std::tuple<std::string, pid_t, seconds>> nodes{{node.name(), 0, cpu_time(0)}};
  for (const auto& name : hosts) nodes.emplace_back(name, *children.pid(name), cpu_time(*children.pid(name)));
  std::this_thread::sleep_for(period);
  for (const auto& [name, pid, before] : nodes)
    fmt::print("{:<6} {:.3f}% of a core\n", name, (cpu_time(pid) - before) / period * 100);
}

void time_detection(grp::node& node, grp::local_nodes& children, int rounds) {
  caf::scoped_actor self{node.system()};
  for (int round = 0; round < rounds; ++round) {
    auto members = value_of(node.spawn_members(value_of(children.start(1)), "responder"));
    auto group = multicasting_group(node, members);
    self->send(group, grp::subscribe_atom_v);
    self->receive([](const grp::view&) {});
    // Each round meets the heartbeats in another phase.
    std::this_thread::sleep_for(std::chrono::milliseconds{500 * round / rounds});
    kill(*children.pid(members[0].name), SIGSTOP);
    auto began = std::chrono::steady_clock::now();
    self->receive([&](const grp::view&) {
      fmt::print("{:.2f} s\n", seconds{std::chrono::steady_clock::now() - began}.count());
    });
  }
}

void write_keys(const std::filesystem::path& folder, std::span<const std::string> names) {
  auto issuer = grp::authority::generate();
  for (const auto& name : names) {
    auto x = issuer.issue(name);
    std::ofstream{folder / name} << x.authority_certificate << '\0' << x.certificate << '\0' << x.private_key;
  }
}

grp::multicast::address address_of(const std::string& text) {
  auto address = grp::multicast::address::parse(text);
  if (!address) throw std::runtime_error{text + " is not an address"};
  return *address;
}

void go_online(grp::node& node, const std::filesystem::path& folder, const std::string& address) {
  grp::credentials x;
  std::ifstream in{folder / node.name()};
  for (auto* part : {&x.authority_certificate, &x.certificate, &x.private_key}) std::getline(in, *part, '\0');
  if (auto error = node.enable_network({x, address_of(address)})) fail(error);
}

void time_broadcast(grp::node& node, std::span<const std::string> addresses, int size) {
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    if (auto error = node.connect(fmt::format("n{}", i + 1), {address_of(addresses[i]), port})) fail(error);
  }
  auto members = value_of(node.spawn_members(node.peers(), "responder"));
  auto payload = noise(size);
  auto times =
      race(node.system(), {through(multicasting_group(node, members), payload), directly(members, payload)},
           results(members.size(), size), 3, 1);
  fmt::print("group {:.0f} ms, by hand {:.0f} ms: {:.2f} times its speed\n", times[0].count() * 1e3,
             times[1].count() * 1e3, times[1] / times[0]);
}

int run(const arguments& x) {
  const auto& mode = x.at(0);
  caf::actor_system_config config;
  grp::configure(config, grp::reach::network);
  if (mode == "node") return grp::run_local_node(config, services);
  caf::actor_system system{config};
  grp::node node{system, mode == "serve" ? x.at(2) : "local", services};
  grp::local_nodes children{node, {std::filesystem::read_symlink("/proc/self/exe"), "node"}};
  if (mode == "call") {
    time_calls(node, value_of(children.start(std::stoul(x.at(2)))), std::stoul(x.at(1)));
  } else if (mode == "idle") {
    time_idling(node, children, value_of(children.start(std::stoul(x.at(1)))), seconds{std::stod(x.at(2))});
  } else if (mode == "freeze") {
    time_detection(node, children, std::stoi(x.at(1)));
  } else if (mode == "keys") {
    write_keys(x.at(1), std::span{x}.subspan(2));
  } else if (mode == "serve") {
    go_online(node, x.at(1), x.at(3));
    value_of(node.listen(port));
    std::cout << "ready" << std::endl;
    std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  } else if (mode == "broadcast") {
    go_online(node, x.at(1), x.at(2));
    auto size = std::stoi(x.at(3)) * 1'000'000;
    time_broadcast(node, std::span{x}.subspan(4), size);
  } else {
    throw std::runtime_error{"unknown mode " + mode};
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "fan_out: " << error.what() << '\n';
    return 2;
  }
}
