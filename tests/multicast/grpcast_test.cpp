// The command, as separate processes on loopback.

#include <fstream>

#include "tests/multicast/grpcast_fixture.hpp"

namespace grp::multicast::test {
namespace {

using testing::HasSubstr;
namespace fs = std::filesystem;

class grpcast_command : public grpcast_fixture {
 protected:
  process& receive(const words& options = {}, const words& prefix = {}) {
    return add_receiver(prefix, "127.0.0.1", words{"--port", "0", "--once"} + options);
  }

  words send(std::size_t size) { return send_command(size, "127.0.0.1"); }

  void expect_refusal(const words& arguments, const std::string& message) const {
    process command(grpcast + arguments);
    EXPECT_EQ(command.wait(), 2);
    EXPECT_THAT(command.output(), HasSubstr(message));
  }
};

TEST_F(grpcast_command, keygen_makes_a_private_key_and_keeps_an_old_one) {
  const auto first = read_file(key_file);
  EXPECT_EQ(fs::status(key_file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  expect_refusal({"keygen", key_file}, "--force");
  EXPECT_EQ(read_file(key_file), first);
  EXPECT_EQ(process(grpcast + words{"keygen", key_file, "--force"}).wait(), 0);
  EXPECT_NE(read_file(key_file), first);
}

TEST_F(grpcast_command, sends_a_file_and_shows_progress) {
  for (int i = 0; i < 3; ++i) receive();
  process sender(send(3'000'000));
  EXPECT_EQ(sender.wait(), 0);
  EXPECT_THAT(sender.output(), HasSubstr("100% of 3.0 MB"));
  EXPECT_THAT(sender.output(), HasSubstr("3 of 3 receivers have model"));
  expect_copies_from(0);
}

TEST_F(grpcast_command, reads_a_key_that_an_editor_has_saved) {
  std::string digits, utf16 = "\xFF\xFE";
  std::ifstream(key_file) >> digits;
  for (const char c : digits + "\r\n") utf16 += {c, '\0'};
  std::ofstream(key_file) << utf16;
  receive();
  std::ofstream(key_file) << "\xEF\xBB\xBF" << digits << "\r\n";
  EXPECT_EQ(process(send(1000)).wait(), 0);
  expect_copies_from(0);
}

TEST_F(grpcast_command, takes_blanks_around_the_receivers) {
  for (int i = 0; i < 2; ++i) receive();
  for (auto& address : addresses) address.insert(0, " ").append("\r");
  EXPECT_EQ(process(send(1000)).wait(), 0);
  expect_copies_from(0);
}

TEST_F(grpcast_command, sends_an_empty_file) {
  receive();
  EXPECT_EQ(process(send(0)).wait(), 0);
  expect_copies_from(0);
}

TEST_F(grpcast_command, replaces_a_file_only_when_forced) {
  receive();
  receive({"--force"});
  for (const int i : {0, 1}) write_file(inbox(i) / "model", random_bytes(3));
  process sender(send(1000));
  EXPECT_EQ(sender.wait(), 1);
  EXPECT_THAT(sender.output(), HasSubstr(addresses[0] + ": refused: model already exists"));
  EXPECT_EQ(receivers[0].wait(), 1);
  EXPECT_EQ(read_file(inbox(0) / "model"), random_bytes(3));
  expect_copies_from(1);
}

TEST_F(grpcast_command, names_a_receiver_that_cannot_write) {
  receive({}, {"prlimit", "--fsize=1000000"});
  for (int i = 0; i < 5; ++i) receive();
  process sender(send(20'000'000));
  EXPECT_EQ(sender.wait(), 1);
  EXPECT_THAT(sender.output(),
              HasSubstr(addresses[0] + ": write failed: cannot write model: File too large"));
  EXPECT_EQ(receivers[0].wait(), 1);
  EXPECT_TRUE(names_in(inbox(0)).empty());
  expect_copies_from(1);
}

TEST_F(grpcast_command, leaves_no_file_when_the_sender_is_interrupted_or_killed) {
  for (const int signal : {SIGINT, SIGKILL}) {
    addresses.clear();
    auto& receiver = receive({"--progress"});
    process sender(send(20'000'000) + words{"--max-rate", "20", "--timeout", "2"});
    ASSERT_TRUE(receiver.prints("% of"));
    sender.signal(signal);
    EXPECT_EQ(sender.wait(), signal == SIGINT ? 1 : 128 + SIGKILL);
    EXPECT_EQ(receiver.wait(), 1);
    EXPECT_THAT(receiver.output(),
                HasSubstr(signal == SIGINT ? "cancelled" : "the sender has fallen silent"));
    EXPECT_TRUE(names_in(inbox(receivers.size() - 1)).empty());
  }
}

TEST_F(grpcast_command, splices_a_shared_memory_chain_around_a_relay_that_leaves) {
  auto& leaver = receive({"--progress"});
  for (int i = 0; i < 2; ++i) receive();
  process sender(send(20'000'000) +
                 words{"--transport", "fabric", "--fabric-provider", "shm", "--max-rate", "80"});
  ASSERT_TRUE(leaver.prints("% of"));
  leaver.signal(SIGTERM);
  EXPECT_EQ(sender.wait(), 1);
  EXPECT_THAT(sender.output(), HasSubstr(addresses[0] + ": cancelled"));
  EXPECT_THAT(sender.output(), HasSubstr(addresses[1] + ": delivered by fabric"));
  expect_copies_from(1);
}

TEST_F(grpcast_command, explains_bad_usage) {
  receive();
  const auto to = addresses[0];
  const auto sending = [&](const std::string& file, const std::string& key, const std::string& interface,
                           const std::string& receivers) {
    return words{"send", file, "--key", key, "--interface", interface, "--to", receivers};
  };
  write_file(folder / "junk", random_bytes(100));
  expect_refusal({"send"}, "required");
  expect_refusal(sending(folder / "absent", key_file, "127.0.0.1", to), "No such file");
  expect_refusal(sending(folder.path(), key_file, "127.0.0.1", to), "not a regular file");
  expect_refusal(sending(key_file, folder / "junk", "127.0.0.1", to), "is not a key");
  expect_refusal(sending(key_file, key_file, "lo", to), "--interface takes an IPv4 address");
  expect_refusal(sending(key_file, key_file, "0.0.0.0", to), "this host has 127.0.0.1");
  expect_refusal(sending(key_file, key_file, "127.0.0.1", "127.0.0.1:99999"), "--to takes");
  expect_refusal(sending("/proc/version", key_file, "127.0.0.1", to), "its size is not known");
  expect_refusal(sending(key_file, folder.path(), "127.0.0.1", to), "Is a directory");
  const auto sound = sending(key_file, key_file, "127.0.0.1", to);
  expect_refusal(sound + words{"--timeout", "nan"}, "--timeout takes a number from 1");
  expect_refusal(sound + words{"--port", "0"}, "--port");
  expect_refusal(sound + words{"--group-port", "0"}, "must not be 0");
  expect_refusal(sound + words{"--fabric-provider", "shm"}, "needs --transport fabric");
  const words receiving{"receive", "--key", key_file, "--interface", "127.0.0.1", "--port", "0", "--output"};
  expect_refusal(receiving + words{key_file}, "cannot create the folder");
  expect_refusal(receiving + words{"/proc/self"}, "cannot write in the folder");
}

}  // namespace
}  // namespace grp::multicast::test
