// The commands, with real nodes on loopback.

#include <arpa/inet.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <thread>

#include <nlohmann/json.hpp>

#include "groups/daemon/greeting.hpp"
#include "tests/grpvalidate/command.hpp"
#include "tests/multicast/process.hpp"

namespace grp::test {
namespace {

namespace fs = std::filesystem;
using json = nlohmann::json;
using multicast::test::eventually;
using multicast::test::process;
using testing::HasSubstr;
using testing::Not;

constexpr const char* pairs = GRP_SOURCE_DIR "/tests/cluster/pairs.exp";
const std::string on_grid = " --cluster grid/cluster.toml";

class cluster_nodes : public Command {
 protected:
  cluster_nodes() { EXPECT_EQ(run("grpvalidate cluster init grid" + two_nodes).status, 0); }

  void start(const char* program = GRP_BIN_DIR "/grpvalidate") {
    for (const char* name : {"n1", "n2"}) {
      auto& fresh = nodes.emplace_back(
          multicast::test::words{program, "node", "--cluster", folder / "grid/cluster.toml", "--name", name});
      ASSERT_TRUE(fresh.prints("listens on")) << fresh.output();
    }
  }

  /// The time to check it grows with the square of `count`. Returns the arguments for that.
  std::string markers(const std::string& name, int count) const {
    std::string text =
        "ISO-10303-21;HEADER;FILE_DESCRIPTION((''),'2;1');FILE_NAME('','2020-01-01T00:00:00',(''),(''),'','',"
        "'');"
        "FILE_SCHEMA(('SURVEY'));ENDSEC;DATA;\n";
    for (int i = 1; i <= count; ++i)
      text += '#' + std::to_string(i) + "=MARKER(" + std::to_string(i % 997 - 3) + ".," +
              std::to_string(i % 2) + ".);\n";
    write(name, text + "ENDSEC;END-ISO-10303-21;\n");
    return ' ' + name + " --schema " + pairs + " --threads 1 --format json";
  }

  /// A job of minutes.
  process long_job(const std::string& name, const std::string& client = "grid") const {
    markers(name, 60'000);
    return process{{std::string{GRP_BIN_DIR} + "/grpvalidate", "check", folder / name, "--schema", pairs,
                    "--threads", "1", "--cluster", folder / client / "cluster.toml"}};
  }

  json status(const std::string& client = "grid") const {
    return json::parse(
        run("grpvalidate cluster status --format json --cluster " + client + "/cluster.toml").out)["nodes"];
  }

  bool shows(const std::string& text, const std::string& client = "grid") const {
    return eventually([&] { return status(client)[0].dump().find(text) != std::string::npos; });
  }

  static int remote_tasks(const command_result& x) {
    int sum = 0;
    const json stats = json::parse(x.err.substr(x.err.rfind("\n{")));
    for (const json& node : stats["nodes"]) sum += node["tasks_done"].get<int>();
    return sum;
  }

  /// Also expects the report and the exit status of a local run.
  command_result check(const std::string& arguments, const std::string& more = on_grid) const {
    const command_result alone = run("grpvalidate check" + arguments);
    command_result shared = run("grpvalidate check --stats" + arguments + more);
    EXPECT_EQ(shared.status, alone.status) << shared.err;
    EXPECT_EQ(shared.out, alone.out);
    EXPECT_NE(alone.out, "") << alone.err;
    return shared;
  }

  int connect_to_n1() const {
    sockaddr_in place{AF_INET, htons(default_node_port), {inet_addr(host.c_str())}, {}};
    const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    EXPECT_EQ(connect(descriptor, reinterpret_cast<sockaddr*>(&place), sizeof place), 0);
    return descriptor;
  }

  /// A loopback address that no other test has.
  const std::string host = to_string(multicast::address{0x7f800000U + static_cast<std::uint32_t>(getpid())});
  const std::string two_nodes = " --node n1=" + host + " --node n2=" + host;
  std::list<process> nodes;
};

TEST_F(cluster_nodes, init_keeps_credentials_private_and_replaces_nothing) {
  int keys = 0;
  for (const auto& file : fs::directory_iterator(folder / "grid/credentials")) {
    EXPECT_EQ(file.status().permissions(), fs::perms::owner_read | fs::perms::owner_write) << file;
    ++keys;
  }
  EXPECT_EQ(keys, 4);
  const std::string key = read("grid/credentials/client.pem");
  EXPECT_THAT(run("grpvalidate cluster init grid" + two_nodes).err, HasSubstr("--force replaces it"));
  EXPECT_EQ(run("grpvalidate cluster init grid --force --node 'a b=c'").status, 2);
  EXPECT_EQ(read("grid/credentials/client.pem"), key);
  EXPECT_EQ(run("grpvalidate cluster init --force" + two_nodes + " grid").status, 0);
  EXPECT_NE(read("grid/credentials/client.pem"), key);
  EXPECT_THAT(run("chmod a+r grid/credentials/*; grpvalidate cluster status" + on_grid).err,
              HasSubstr("chmod 600"));
}

TEST_F(cluster_nodes, up_and_down_need_no_ssh_for_this_host) {
  fs::create_symlink(GRP_BIN_DIR "/grpvalidate", folder / "own");
  write("grid/cluster.toml",
        read("grid/cluster.toml") + "domain = 'd'\n[[domain]]\nname = 'd'\nprogram = '~/own'\n");
  EXPECT_EQ(run("grpvalidate cluster status" + on_grid).status, 1);
  EXPECT_EQ(run("grpvalidate cluster up" + on_grid).status, 0);
  EXPECT_EQ(run("grpvalidate cluster status" + on_grid).status, 0);
  EXPECT_EQ(run("grpvalidate cluster down" + on_grid).status, 0);
  for (const json& node : status()) EXPECT_EQ(node["state"], "down");
  EXPECT_EQ(run("grpvalidate cluster down" + on_grid).status, 0);
}

TEST_F(cluster_nodes, a_long_job_is_shared_and_traced_and_its_model_is_sent_once_for_each_client) {
  start();
  const std::string job = markers("long.stp", 4000);
  EXPECT_GT(remote_tasks(check(job, on_grid + " --trace first.json")), 0);
  std::set<std::string> kinds;
  const json trace = json::parse(read("first.json"));
  for (const json& event : trace["traceEvents"])
    if (event["ph"] == "X" && event["pid"] != 1) kinds.insert(event["cat"].get<std::string>());
  EXPECT_THAT(kinds, testing::ElementsAre("load", "task", "transfer"));

  run("grpvalidate check --trace second.json" + job + on_grid);
  EXPECT_THAT(read("second.json"), testing::AllOf(HasSubstr("n1"), Not(HasSubstr("receiving"))));
  run("grpvalidate cluster add-client ann ann" + on_grid +
      " && grpvalidate check --trace ann.json --cluster ann/cluster.toml" + job);
  EXPECT_THAT(read("ann.json"), HasSubstr("receiving"));
}

TEST_F(cluster_nodes, a_batch_goes_out_as_whole_files) {
  start();
  for (int i = 0; i < 30; ++i) markers("batch/" + std::to_string(i) + ".stp", 700 + i);
  write("batch/broken.stp", read("batch/1.stp").substr(0, 5000));
  write("batch/empty.stp", "");
  run("gzip batch/2*.stp");
  EXPECT_GT(remote_tasks(check(std::string{" batch --threads 1 --format json --schema "} + pairs,
                               on_grid + " --trace trace.json")),
            0);
  EXPECT_THAT(read("trace.json"), HasSubstr("all of batch/7.stp"));
}

TEST_F(cluster_nodes, with_no_node_the_client_works_alone_and_says_so) {
  EXPECT_THAT(check(markers("short.stp", 50)).err, HasSubstr("finished the check alone"));
}

TEST_F(cluster_nodes, a_node_that_hangs_from_the_start_is_named) {
  start();
  for (const process& each : nodes) each.signal(SIGSTOP);
  EXPECT_THAT(check(markers("short.stp", 50)).err, testing::ContainsRegex("node n2 .*not answer"));
}

TEST_F(cluster_nodes, clients_run_at_once_see_only_their_own_work_and_are_dropped_when_they_end) {
  start();
  ASSERT_EQ(run("grpvalidate cluster add-client ann ann" + on_grid).status, 0);
  process first = long_job("secret.stp");
  process second = long_job("hers.stp", "ann");
  EXPECT_TRUE(shows(R"("rule":"markers_are_apart.apart")"));
  EXPECT_TRUE(shows("secret.stp"));
  EXPECT_TRUE(shows("hers.stp", "ann"));
  EXPECT_EQ(status("ann")[0]["jobs"], 2);
  EXPECT_THAT(status("ann").dump(), Not(HasSubstr("secret")));
  EXPECT_THAT(status().dump(), Not(HasSubstr("hers")));
  EXPECT_THAT(run("grpvalidate cluster down --cluster ann/cluster.toml").out,
              HasSubstr("only the cluster's first client"));
  first.signal(SIGINT);
  EXPECT_TRUE(shows(R"("jobs":1)"));
  second.signal(SIGSTOP);
  EXPECT_TRUE(shows(R"("state":"idle")"));
}

TEST_F(cluster_nodes, a_job_whose_client_is_killed_ends_without_a_restart) {
  start();
  for (int i = 0; i < 6; ++i) {
    const process job = long_job("long.stp");
    ASSERT_TRUE(shows("markers_are_apart"));
    job.signal(SIGKILL);
    ASSERT_TRUE(shows(R"("state":"idle")"));
  }
  EXPECT_THAT(nodes.front().output(), Not(HasSubstr("afresh")));
}

TEST_F(cluster_nodes, a_node_that_starts_late_joins_the_job) {
  const process job = long_job("long.stp");
  std::this_thread::sleep_for(std::chrono::milliseconds{300});
  start();
  EXPECT_TRUE(shows("markers_are_apart"));
}

TEST_F(cluster_nodes, a_node_beyond_its_memory_limit_starts_afresh) {
  write("grid/cluster.toml", read("grid/cluster.toml") + "memory = '2MiB'\n");
  start();
  check(markers("long.stp", 4000));
  // The node does not wait for its last words to arrive.
  const std::string job = "grpvalidate check" + markers("long.stp", 4000) + on_grid;
  EXPECT_TRUE(eventually([&] { return run(job).err.find("beyond its memory limit") != std::string::npos; }));
  EXPECT_TRUE(nodes.back().prints("beyond its memory limit"));
  EXPECT_TRUE(eventually([&] { return status()[1]["state"] == "idle"; }));
}

TEST_F(cluster_nodes, foreign_credentials_and_other_programs_are_refused) {
  start();
  const std::string job = markers("long.stp", 2000);
  run("grpvalidate cluster init other" + two_nodes);
  const command_result foreign = check(job, " --cluster other/cluster.toml");
  EXPECT_THAT(foreign.err, HasSubstr("of another cluster"));
  EXPECT_EQ(remote_tasks(foreign), 0);
  EXPECT_THAT(run("grpbench farm --workers 2 --tasks 2 --mean-ms 1" + on_grid).err,
              HasSubstr("it runs grpvalidate"));

  // One that trusts the nodes, but whom they do not trust.
  credentials intruder = cluster::load(folder / "other/cluster.toml").client_credentials();
  cluster grid = cluster::load(folder / "grid/cluster.toml");
  intruder.authority_certificate = grid.client_credentials().authority_certificate;
  grid.identity = intruder;
  for (const node_status& x : cluster_status(grid)) EXPECT_NE(x.failure, "");
}

TEST_F(cluster_nodes, wrong_damaged_and_expired_credentials_are_named_at_once) {
  const std::string node =
      "timeout 60 grpvalidate node --name n1" + on_grid + " --credentials grid/credentials/";
  EXPECT_THAT(run(node + "node-n2.pem").err, HasSubstr("node n1 was given the credentials of node n2"));
  EXPECT_THAT(run(node + "client.pem").err, HasSubstr("of client operator"));

  const credentials own = read_credentials(folder / "grid/credentials/client.pem");
  const credentials foreign = authority::generate().issue("x");
  const credentials old = authority::generate(std::chrono::days{-1}).issue("x");
  const std::vector<std::pair<credentials, std::string>> cases{
      {{own.authority_certificate, own.certificate.substr(0, 200), own.private_key}, "they are damaged"},
      {{own.authority_certificate, own.certificate, foreign.private_key}, "the key is not"},
      {{foreign.authority_certificate, own.certificate, own.private_key}, "certificate signature failure"},
      {old, "certificate has expired"}};
  for (const auto& [x, flaw] : cases) {
    write("grid/credentials/client.pem", x.authority_certificate + x.certificate + '\n' + x.private_key);
    EXPECT_THAT(run("grpvalidate cluster status" + on_grid).err,
                HasSubstr("client.pem are not usable: " + flaw));
  }
}

TEST_F(cluster_nodes, the_commands_say_what_they_did_or_could_not_do) {
  EXPECT_THAT(run("grpvalidate cluster").err, HasSubstr("add-client"));
  EXPECT_THAT(run("grpvalidate cluster stat").err, HasSubstr("not expected: stat"));
  EXPECT_EQ(run("grpvalidate cluster credentials --cluster grid").out, "No credentials are missing.\n");
  EXPECT_THAT(run("grpvalidate cluster status" + on_grid + " >&-").err, HasSubstr("cannot write"));
}

TEST_F(cluster_nodes, the_command_of_the_systemd_unit_runs_a_node) {
  // As systemd does it: the node's credentials alone, in a folder of their own.
  run("mkdir secrets && mv grid/credentials/node-n1.pem secrets/node.pem && chmod 400 secrets/node.pem");
  const std::string line =
      run("sed -n 's/%i/n1/; s|%d|secrets|; s|/etc/grpvalidate|grid|; s/^ExecStart=//p' " GRP_SOURCE_DIR
          "/configs/grpvalidate-node@.service")
          .out;
  process node{{"sh", "-c", "cd " + folder.string() + " && exec " GRP_BIN_DIR "/" + line}};
  EXPECT_TRUE(shows(R"("state":"idle")")) << node.output();
  node.signal(SIGTERM);
  EXPECT_EQ(node.wait(), 0);
}

TEST_F(cluster_nodes, a_client_cannot_pass_for_another) {
  run("grpvalidate cluster add-client ann ann" + on_grid);
  start();
  const process job = long_job("secret.stp");
  ASSERT_TRUE(shows("secret.stp"));
  const cluster grid = cluster::load(folder / "ann/cluster.toml");
  detail::link_hub hub{grid.client_credentials(), {}};
  const auto answer = detail::greet(*detail::dial(hub, grid.node("n1")), {.client = "2/operator"});
  EXPECT_THAT(answer.at(0).activities, testing::IsEmpty());
}

TEST_F(cluster_nodes, silence_rubbish_and_other_versions_are_dropped) {
  start();
  const int silent = connect_to_n1();
  const int rubbish = connect_to_n1();
  const std::string noise(5000, 'x');
  send(rubbish, noise.data(), noise.size(), MSG_NOSIGNAL);

  const int newer = connect_to_n1();
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  SSL_CTX_set_alpn_protos(context.get(), reinterpret_cast<const unsigned char*>("\x07grp/999"), 8);
  const std::unique_ptr<SSL, void (*)(SSL*)> session{SSL_new(context.get()), SSL_free};
  SSL_set_fd(session.get(), newer);
  EXPECT_NE(SSL_connect(session.get()), 1);

  const cluster grid = cluster::load(folder / "grid/cluster.toml");
  detail::link_hub hub{grid.client_credentials(), {}};
  for (const bool within_job : {false, true}) {
    const auto trusted = detail::dial(hub, grid.node("n1"));
    if (within_job)
      detail::greet(*trusted, {.kind = detail::request::purpose::job, .program = status()[0]["program"]});
    trusted->write({noise.begin(), noise.end()});
    EXPECT_TRUE(eventually([&] { return !trusted->close_reason().empty(); }));
  }
  for (const int descriptor : {silent, rubbish, newer}) {
    for (char block[256]; recv(descriptor, block, sizeof block, 0) > 0;) {
    }
    close(descriptor);
  }
  EXPECT_TRUE(shows(R"("state":"idle")"));
  EXPECT_LT(status()[0]["cpu_seconds"], 1.0);
}

TEST_F(cluster_nodes, jobs_leave_no_descriptor_behind) {
  start();
  const json before = status()[0]["descriptors"];
  run("for i in $(seq 10); do grpvalidate check" + markers("short.stp", 1200) + on_grid + "; done");
  EXPECT_TRUE(eventually([&] { return status()[0]["descriptors"] <= before; }));
}

TEST_F(cluster_nodes, an_embedding_program_has_the_same_cluster) {
  start(GRP_BIN_DIR "/grpbench");
  EXPECT_THAT(run("grpbench farm --workers 5 --tasks 50 --mean-ms 1" + on_grid).out,
              HasSubstr("on 5 workers in 2 nodes"));

  // Its tasks do not watch for the end of the job.
  process job{{std::string{GRP_BIN_DIR} + "/grpbench", "farm", "--workers", "2", "--tasks", "2", "--mean-ms",
               "60000", "--cluster", folder / "grid/cluster.toml"}};
  EXPECT_TRUE(shows("sleeping"));
  job.signal(SIGKILL);
  EXPECT_TRUE(nodes.front().prints("does not stop"));
  EXPECT_TRUE(shows(R"("state":"idle")"));
}

}  // namespace
}  // namespace grp::test
