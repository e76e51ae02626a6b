// The command on hosts in network namespaces, with faults in the network between them.

#include "tests/multicast/grpcast_fixture.hpp"

namespace grp::multicast::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* multicast_packets = "ip daddr 224.0.0.0/4";

/// The sender is host 1, and receiver N is host N + 2. Links run at 100 Mbit/s, or 12 MB a second.
class grpcast_lan : public grpcast_fixture {
 protected:
  static constexpr int hosts = 7;

  /// Runs the test again inside a new network, where this calls `body`.
  static void in_lan(const std::function<void()>& body) {
    if (std::getenv("GRP_LAN")) return body();
    const auto* test = testing::UnitTest::GetInstance()->current_test_info();
    process inside({lan, "run", std::to_string(hosts), "100mbit",
                    std::filesystem::read_symlink("/proc/self/exe"),
                    std::string("--gtest_filter=") + test->test_suite_name() + '.' + test->name()});
    if (inside.wait(4 * long_wait) == 77) GTEST_SKIP() << inside.output();
    EXPECT_EQ(inside.wait(0s), 0) << inside.output();
  }

  static std::string run(const words& command) {
    process running(command);
    EXPECT_EQ(running.wait(), 0) << running.output();
    return running.output();
  }

  static words on(std::size_t host) { return {"ip", "netns", "exec", 'h' + std::to_string(host)}; }

  void start_receivers() {
    for (int host = 2; host <= hosts; ++host)
      add_receiver(on(host), "10.9.0." + std::to_string(host), {"--once", "--socket-buffer", "212992"});
  }

  words send(std::size_t size) { return on(1) + send_command(size, "10.9.0.1"); }

  void expect_all_delivered(process& sender, const std::string& transport) {
    EXPECT_EQ(sender.wait(), 0) << sender.output();
    EXPECT_THAT(sender.output(), HasSubstr("delivered by " + transport));
    expect_copies_from(0);
  }

  /// Kills the first receiver and freezes the second, wherever in the tree or chain they are.
  void survive_lost_receivers(const std::string& transport) {
    start_receivers();
    process sender(send(25'000'000) + words{"--transport", transport, "--timeout", "4"});
    ASSERT_TRUE(sender.prints("% of"));
    receivers[0].signal(SIGKILL);
    receivers[1].signal(SIGSTOP);
    EXPECT_EQ(sender.wait(), 1);
    for (const int i : {0, 1}) {
      EXPECT_THAT(sender.output(), HasSubstr(addresses[i] + ": unreachable"));
      EXPECT_TRUE(names_in(inbox(i)).empty());
    }
    expect_copies_from(2);
  }

  static constexpr const char* lan = GRP_SOURCE_DIR "/tests/multicast/lan";
};

TEST_F(grpcast_lan, repairs_heavy_loss_without_tcp_or_fragments) {
  in_lan([this] {
    run({lan, "loss", "15", "2", "3", "4", "5", "6", "7"});
    run({lan, "drop", "ip frag-off & 0x3fff != 0"});
    start_receivers();
    process sender(send(5'000'000) + words{"--transport", "udp"});
    expect_all_delivered(sender, "udp");
    EXPECT_THAT(sender.output(), Not(HasSubstr("by tcp")));
  });
}

TEST_F(grpcast_lan, uses_tcp_for_the_receivers_that_multicast_misses) {
  in_lan([this] {
    run({lan, "drop", std::string("oifname { port2, port3 } ") + multicast_packets});
    start_receivers();
    process sender(send(3'000'000));
    expect_all_delivered(sender, "udp");
    for (const int i : {0, 1}) EXPECT_THAT(sender.output(), HasSubstr(addresses[i] + ": delivered by tcp"));
  });
}

TEST_F(grpcast_lan, changes_to_tcp_when_multicast_stops) {
  in_lan([this] {
    start_receivers();
    process sender(send(30'000'000));
    ASSERT_TRUE(sender.prints("% of"));
    run({lan, "drop", multicast_packets});
    expect_all_delivered(sender, "tcp");
  });
}

TEST_F(grpcast_lan, keeps_a_chain_going_through_loss_and_lost_connection_requests) {
  in_lan([this] {
    run({lan, "loss", "5", "2", "3", "4", "5", "6", "7"});
    run({lan, "drop", "tcp flags == syn numgen inc mod 3 != 2"});
    start_receivers();
    process sender(send(5'000'000) + words{"--transport", "tcp"});
    expect_all_delivered(sender, "tcp");
  });
}

TEST_F(grpcast_lan, says_which_transport_is_blocked) {
  in_lan([this] {
    for (const std::string transport : {"udp", "tcp"}) {
      run({lan, "drop",
           "oifname port2 " + std::string(transport == "udp" ? multicast_packets : "ip protocol tcp")});
      receivers.clear();
      addresses.clear();
      for (int i = 0; i < hosts; ++i) std::filesystem::remove_all(inbox(i));
      start_receivers();
      process sender(send(100'000) + words{"--transport", transport, "--timeout", "2"});
      EXPECT_EQ(sender.wait(), 1);
      EXPECT_THAT(sender.output(), HasSubstr(addresses[0] + ": transport failed"));
      EXPECT_EQ(receivers[0].wait(), 1);
      expect_copies_from(1);
    }
  });
}

TEST_F(grpcast_lan, mends_the_tree_around_lost_receivers) {
  in_lan([this] {
    run({lan, "loss", "2", "4", "5", "6", "7"});
    survive_lost_receivers("udp");
  });
}

TEST_F(grpcast_lan, splices_the_chain_around_lost_receivers) {
  in_lan([this] { survive_lost_receivers("tcp"); });
}

TEST_F(grpcast_lan, names_a_receiver_whose_disk_is_full) {
  in_lan([this] {
    std::filesystem::create_directory(inbox(0));
    run({"mount", "-t", "tmpfs", "-o", "size=1m", "small", inbox(0)});
    start_receivers();
    process sender(send(2'000'000));
    EXPECT_EQ(sender.wait(), 1);
    EXPECT_THAT(sender.output(),
                HasSubstr(addresses[0] + ": write failed: cannot write model: No space left"));
    expect_copies_from(1);
  });
}

TEST_F(grpcast_lan, keeps_a_loopback_transfer_on_its_host) {
  in_lan([this] {
    const auto packets_out = [] {
      return run(on(1) + words{"cat", "/sys/class/net/eth0/statistics/tx_packets"});
    };
    const auto before = packets_out();
    add_receiver(on(1), "127.0.0.1", {"--once"});
    process sender(on(1) + send_command(5'000'000, "127.0.0.1") +
                   words{"--max-rate", "40", "--transport", "udp"});
    ASSERT_TRUE(sender.prints("% of"));
    const auto sockets =
        run(on(1) + words{"ss", "--no-header", "--numeric", "--listening", "--tcp", "--udp"});
    EXPECT_THAT(sockets, HasSubstr("127.0.0.1:7472"));
    EXPECT_THAT(sockets, Not(testing::ContainsRegex("(0\\.0\\.0\\.0|10\\.9\\.0\\.1|\\*|\\]):[0-9]")));
    expect_all_delivered(sender, "udp");

    process outward(
        on(1) + grpcast +
        words{"send", key_file, "--key", key_file, "--interface", "127.0.0.1", "--to", "10.9.0.2"});
    EXPECT_EQ(outward.wait(), 2);
    EXPECT_THAT(outward.output(), HasSubstr("cannot be reached from 127.0.0.1"));
    EXPECT_EQ(packets_out(), before);
  });
}

}  // namespace
}  // namespace grp::multicast::test
