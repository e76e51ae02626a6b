// Nodes, their links and the processes of local nodes.

#include <arpa/inet.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <thread>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <caf/send.hpp>

#include "groups/link/basp_bridge.hpp"
#include "groups/link/framing.hpp"
#include "groups/link/link_hub.hpp"
#include "groups/wire/protocol.hpp"
#include "tests/groups/fixture.hpp"

namespace grp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// -- links ------------------------------------------------------------------------------------------

TEST(framing_test, data_survives_any_cuts_and_heartbeats) {
  std::mt19937 random{1};
  detail::frame_writer writer;
  std::vector<char> sent;
  std::vector<char> stream;
  std::vector<char> frame;
  for (int step = 0; step < 200 || writer.backlog() > 0; ++step) {
    if (step < 200 && random() % 3 == 0) {
      std::vector<char> data(1 + random() % (random() % 4 == 0 ? 150'000 : 20), static_cast<char>(step));
      sent.insert(sent.end(), data.begin(), data.end());
      writer.push(data);
    } else {
      writer.next(frame);
      stream.insert(stream.end(), frame.begin(), frame.end());
    }
  }
  detail::frame_reader reader;
  std::vector<char> received;
  for (std::span<const char> rest = stream; !rest.empty();) {
    auto size = std::min<std::size_t>(rest.size(), 1 + random() % (random() % 8 == 0 ? 9000 : 3));
    reader.feed(rest.first(size), received);
    rest = rest.subspan(size);
  }
  EXPECT_TRUE(received == sent);
}

TEST(liveness_test, the_default_finds_a_silent_peer_within_three_seconds) {
  link_options defaults;
  detail::liveness state{defaults.tick, defaults.silence};
  auto silence = defaults.tick;
  for (; state.on_tick() != detail::liveness::action::close; silence += defaults.tick) state.on_sent();
  EXPECT_GT(silence, defaults.silence);
  EXPECT_LT(silence, 3s);
}

/// A node with an actor system of its own.
struct host {
  host(const credentials& identity, const std::string& name, link_options links = {})
      : system(prepared(config)), self(system, name, test_services(false)) {
    EXPECT_FALSE(self.enable_network({.identity = identity, .links = links}));
  }

  static caf::actor_system_config& prepared(caf::actor_system_config& x) {
    configure_for_tests(x, reach::network);
    return x;
  }

  caf::actor_system_config config;
  caf::actor_system system;
  node self;
};

/// A plain TCP connection to one of this test's nodes.
struct raw_client {
  explicit raw_client(multicast::endpoint server) : descriptor(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{AF_INET, htons(server.port), {htonl(server.host.bits)}, {}};
    EXPECT_EQ(connect(descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  }
  ~raw_client() { close(descriptor); }

  /// Blocks until the server closes the connection, and returns all that it sent.
  std::string read_all() const {
    std::string all;
    char buffer[256];
    for (ssize_t size = 0; (size = read(descriptor, buffer, sizeof buffer)) > 0;) all.append(buffer, size);
    return all;
  }

  int descriptor;
};

class link_test : public testing::Test {
 protected:
  authority issuer = authority::generate();
  host server{issuer.issue("server"), "server", {.connect_timeout = 2s}};
  multicast::endpoint address = *server.self.listen();
};

TEST_F(link_test, both_ends_know_each_other_and_services_end_with_the_link) {
  std::optional<host> client{std::in_place, issuer.issue("client"), "client"};
  ASSERT_FALSE(client->self.connect("server", address));
  EXPECT_THAT(client->self.peers(), ElementsAre("server"));
  EXPECT_THAT(server.self.peers(), ElementsAre("client"));
  auto running = server.system.registry().running();
  ASSERT_TRUE(client->self.spawn("server", "worker", caf::make_message("w", 1)));
  EXPECT_EQ(server.system.registry().running(), running + 1);
  client.reset();
  EXPECT_TRUE(eventually([&] { return server.system.registry().running() == running; }));
  EXPECT_THAT(server.self.peers(), IsEmpty());
}

TEST_F(link_test, a_node_that_loses_its_relay_is_lost_rather_than_silent) {
  host client{issuer.issue("client"), "client"};
  ASSERT_FALSE(client.self.connect("server", address));
  caf::anon_send_exit(server.system.registry().get<caf::actor>(detail::relay_name), caf::exit_reason::kill);
  EXPECT_TRUE(eventually([&] { return client.self.peers().empty(); }));
}

TEST_F(link_test, a_client_cannot_pass_for_a_node) {
  host impostor{issuer.issue("n1", role::client), "n1"};
  EXPECT_THAT(describe(server.self.connect("n1", *impostor.self.listen())),
              HasSubstr("credentials of a client"));
}

TEST_F(link_test, each_end_refuses_a_certificate_of_another_authority) {
  auto foreign = authority::generate().issue("client");
  EXPECT_EQ(host(foreign, "client").self.connect("server", address), errc::link_failed);
  foreign.authority_certificate = issuer.certificate;
  EXPECT_EQ(host(foreign, "client").self.connect("server", address), errc::link_failed);
  EXPECT_THAT(server.self.peers(), IsEmpty());
}

TEST_F(link_test, a_node_cannot_pass_for_another) {
  EXPECT_THAT(describe(host(issuer.issue("client"), "client").self.connect("n7", address)),
              HasSubstr("the node there is server"));
}

TEST_F(link_test, silent_and_garbled_clients_are_dropped_while_others_are_served) {
  raw_client silent{address};
  raw_client garbled{address};
  ASSERT_EQ(write(garbled.descriptor, "GET / HTTP/1.0\r\n\r\n", 18), 18);
  EXPECT_FALSE(host(issuer.issue("client"), "client").self.connect("server", address));
  EXPECT_LT(garbled.read_all().size(), 16U);  // At most a TLS alert.
  EXPECT_EQ(silent.read_all(), "");
}

TEST_F(link_test, another_protocol_version_is_refused) {
  raw_client client{address};
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  std::unique_ptr<SSL, decltype(&SSL_free)> tls{SSL_new(context.get()), SSL_free};
  SSL_set_alpn_protos(tls.get(), reinterpret_cast<const unsigned char*>("\x05grp/0"), 6);
  SSL_set_fd(tls.get(), client.descriptor);
  EXPECT_NE(SSL_connect(tls.get()), 1);
  EXPECT_EQ(ERR_GET_REASON(ERR_get_error()), SSL_R_TLSV1_ALERT_NO_APPLICATION_PROTOCOL);
}

TEST_F(link_test, bad_settings_get_a_reason) {
  EXPECT_THAT(describe(server.self.listen(address.port).error()), HasSubstr("Address already in use"));
  EXPECT_THAT(describe(server.self.enable_network({})), HasSubstr("already"));
  EXPECT_THROW(detail::link_hub({"not", "a", "certificate"}, {}), std::runtime_error);
  EXPECT_THROW(issuer.issue(""), std::runtime_error);
}

TEST_F(link_test, a_peer_that_does_not_read_costs_a_bounded_queue) {
  std::shared_ptr<detail::link> accepted;
  detail::link_hub deaf{issuer.issue("deaf"), {}};
  auto port = deaf.listen({multicast::address::loopback(), 0}, [&](auto x) { accepted = std::move(x); });
  detail::link_hub talker{issuer.issue("talker"), {.max_backlog = 4 << 20}};
  auto link = talker.connect("deaf", {multicast::address::loopback(), port});
  int megabytes = 0;
  for (; megabytes < 200 && link->close_reason().empty(); ++megabytes) {
    link->write(std::vector<char>(1 << 20));
    std::this_thread::sleep_for(2ms);
  }
  EXPECT_THAT(link->close_reason(), HasSubstr("does not keep up"));
}

/// A link on which nothing arrives.
struct idle_link : detail::link {
  void start(std::function<void()> notify) override { started.set_value(std::move(notify)); }
  bool read(std::vector<char>&) override { return true; }
  std::optional<std::vector<char>> take(std::size_t, std::chrono::milliseconds) override { return {}; }
  void on_close(std::function<void()>) override {}
  const detail::principal& peer() const override { return other; }
  multicast::address local_address() const override { return {}; }
  void write(std::vector<char>) override {}
  void close() override {}
  std::string close_reason() const override { return {}; }

  std::promise<std::function<void()>> started;
  detail::principal other;
};

TEST(basp_bridge_test, a_link_may_report_after_its_actor_system_has_ended) {
  auto line = std::make_shared<idle_link>();
  std::function<void()> notify;
  {
    host job{authority::generate().issue("n1"), "n1"};
    auto started = line->started.get_future();
    detail::serve_link(job.system, line, {});
    notify = started.get();
  }
  line->started = {};
  notify();
  notify = {};
  EXPECT_EQ(line.use_count(), 1) << "the report was queued";
}

// -- services ---------------------------------------------------------------------------------------

class service_test : public anywhere {};
INSTANTIATE_TEST_SUITE_P(groups, service_test, both_hostings);

TEST_P(service_test, constructor_arguments_are_broadcast_or_scattered) {
  workers(2);
  auto hosts = where == hosting::local_nodes ? std::vector<std::string>{"n1", "n2", "n1"}
                                             : std::vector<std::string>(3, "local");
  auto numbers_of = [&](const input_policy& input) {
    auto members = *local.spawn_members(hosts, "summer", caf::make_message(up_to(6)), input);
    EXPECT_EQ(members[2].name, where == hosting::local_nodes ? "n1.2" : "local.3");
    return ask(make_group(system, members, on<number_atom>().gather<int>()), number_atom_v).get<numbers>();
  };
  EXPECT_THAT(numbers_of({}), ElementsAre(21, 21, 21));
  EXPECT_THAT(numbers_of(scattered(evenly<numbers>)), ElementsAre(3, 7, 11));
}

TEST_P(service_test, a_failed_spawn_says_why) {
  workers(1);
  std::string host = where == hosting::local_nodes ? "n1" : "local";
  EXPECT_EQ(describe(local.spawn(host, "baker").error()),
            "cannot spawn on " + host + ": it has no service named baker");
  EXPECT_EQ(local.spawn(host, "worker", caf::make_message(1)).error(), errc::no_service);
  EXPECT_EQ(local.spawn_members({host, "n9"}, "summer", caf::make_message(up_to(1))).error(),
            errc::link_failed);
}

// -- processes --------------------------------------------------------------------------------------

std::string process_file(pid_t pid, const std::string& name) {
  return "/proc/" + std::to_string(pid) + "/" + name;
}

/// The inodes of a process's sockets, other than its standard streams.
std::set<std::string> sockets_of(pid_t pid) {
  std::set<std::string> inodes;
  for (const auto& entry : std::filesystem::directory_iterator{process_file(pid, "fd")}) {
    std::error_code closed_meanwhile;
    auto target = std::filesystem::read_symlink(entry, closed_meanwhile).string();
    if (target.starts_with("socket:[") && std::stoi(entry.path().filename()) > STDERR_FILENO) {
      inodes.insert(target.substr(8, target.size() - 9));
    }
  }
  return inodes;
}

/// The local addresses of a process's IP sockets, in the kernel's hexadecimal.
std::vector<std::string> bound_addresses(pid_t pid) {
  auto inodes = sockets_of(pid);
  std::vector<std::string> addresses;
  for (const auto* table : {"net/tcp", "net/udp", "net/tcp6", "net/udp6"}) {
    std::ifstream in{process_file(pid, table)};
    for (std::string line; std::getline(in, line);) {
      std::istringstream words{line};
      std::vector<std::string> columns{std::istream_iterator<std::string>{words}, {}};
      if (inodes.contains(columns.at(9))) addresses.push_back(columns[1].substr(0, columns[1].find(':')));
    }
  }
  return addresses;
}

bool is_running(pid_t pid) {
  std::string status;
  std::getline(std::ifstream{process_file(pid, "stat")}, status);
  return !status.empty() && status[status.rfind(')') + 2] != 'Z';
}

class one_process_test : public with_workers {
 protected:
  one_process_test() : with_workers(hosting::one_process) {}
};

TEST_F(one_process_test, opens_no_socket_and_cannot_start_local_nodes) {
  auto before = sockets_of(getpid());
  auto group = make_group(system, workers(1), nested_rules());
  EXPECT_FALSE(ask(group, load_atom_v, noise(100'000)).error());
  EXPECT_EQ(sockets_of(getpid()), before);
  EXPECT_THAT(describe(children.start(1).error()), HasSubstr("reach::network"));
}

using local_nodes_test = with_workers;

TEST_F(local_nodes_test, bind_only_to_loopback) {
  auto group = make_group(system, workers(2), nested_rules());
  EXPECT_FALSE(ask(group, load_atom_v, noise(100'000)).error());
  for (auto pid : {getpid(), *children.pid("n1")}) {
    // 127.0.0.1, or a multicast group in 239/8 that is joined on loopback.
    EXPECT_THAT(bound_addresses(pid),
                testing::AllOf(testing::Not(IsEmpty()),
                               testing::Each(testing::AnyOf("0100007F", testing::EndsWith("EF")))));
  }
}

TEST_F(local_nodes_test, outlive_the_thread_that_started_them) {
  std::vector<member> members;
  std::thread{[&] { members = workers(1); }}.join();
  EXPECT_EQ(ask(members[0].handle, number_atom_v).get<int>(), 1);
}

TEST_F(local_nodes_test, a_child_that_does_not_start_gives_a_clear_error) {
  auto error_of = [&](std::vector<std::string> command) {
    return describe(local_nodes{local, std::move(command)}.start(2).error());
  };
  EXPECT_THAT(error_of({"/nonexistent/program"}), HasSubstr("cannot run /nonexistent/program: No such file"));
  EXPECT_EQ(error_of({"sh", "-c", "exit 3"}), "node n1 did not start: it exited with status 3");
  EXPECT_EQ(children.start(local_nodes::max_count + 1).error(), errc::launch_failed);
}

TEST(orphan_test, children_end_when_their_parent_is_killed_even_if_frozen) {
  auto* output = popen("exec " GRP_TEST_NODE " parent", "r");
  pid_t parent = 0;
  pid_t running = 0;
  pid_t frozen = 0;
  ASSERT_EQ(std::fscanf(output, "%d %d %d", &parent, &running, &frozen), 3);
  EXPECT_TRUE(is_running(running));
  kill(frozen, SIGSTOP);
  kill(parent, SIGKILL);
  pclose(output);
  EXPECT_TRUE(eventually([&] { return !is_running(running) && !is_running(frozen); }));
}

}  // namespace
}  // namespace grp::test
