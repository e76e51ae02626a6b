// Payloads and channels through the public interface, on real loopback sockets.

#include <netinet/in.h>

#include <atomic>
#include <future>

#include "multicast/io/descriptor.hpp"
#include "tests/multicast/loopback_fixture.hpp"

namespace grp::multicast::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::size_t block = 256 * 1024;

struct route {
  const char* label;
  transport via;
  const char* provider;
};

void PrintTo(const route& value, std::ostream* out) { *out << value.label; }

class each_transport : public loopback_fixture, public testing::WithParamInterface<route> {
 protected:
  static send_options options(const std::string& name) {
    auto result = named(name, GetParam().via);
    result.fabric_provider = GetParam().provider;
    return result;
  }
};

INSTANTIATE_TEST_SUITE_P(multicast, each_transport,
                         testing::Values(route{"udp", transport::udp, ""}, route{"tcp", transport::tcp, ""},
                                         route{"fabric_tcp", transport::fabric, "tcp"}));

TEST_P(each_transport, delivers_payloads_of_every_size) {
  add_receivers(6);
  for (const auto size : {std::size_t{0}, std::size_t{1}, block, block + 1, 9 * block + 77}) {
    const auto payload = random_bytes(size, size);
    const auto report = finish(start(payload, options("payload")));
    EXPECT_THAT(codes(report), Each("delivered")) << size;
    EXPECT_EQ(report.outcomes[0].via, GetParam().via);
    for (const auto& one : receivers) {
      EXPECT_EQ(one.seen().payloads.size(), 1);
      EXPECT_TRUE(one.has("payload", payload)) << size;
    }
  }
}

TEST_P(each_transport, goes_on_when_a_receiver_leaves_midway) {
  add_receivers(6);
  const auto payload = random_bytes(80 * block);
  std::atomic<bool> under_way = false;
  auto paced = options("payload");
  paced.max_bits_per_second = 200'000'000;
  paced.on_progress = [&](std::uint64_t) { under_way = true; };
  const auto running = start(payload, paced);
  ASSERT_TRUE(eventually([&] { return under_way.load(); }));
  receivers[0].real.reset();
  const auto report = finish(running);
  for (std::size_t i = 1; i < receivers.size(); ++i) {
    EXPECT_EQ(to_string(report.outcomes[i].result), "delivered");
    EXPECT_TRUE(receivers[i].has("payload", payload));
  }
  EXPECT_EQ(report.outcomes[0].result.ok(), receivers[0].has("payload", payload));
}

TEST_P(each_transport, keeps_reliable_messages_in_order) {
  add_receivers(5);
  std::vector<bytes> messages;
  for (std::size_t i = 0; i < 1000; ++i)
    messages.push_back(random_bytes(i % 400 == 7 ? 3 * block : i % 90, i));
  const auto stream = out.open_channel(secret, endpoints(), options("stream"));
  for (const auto& one : messages) ASSERT_TRUE(stream.send(one));
  stream.close();
  EXPECT_FALSE(stream.send({}));
  EXPECT_TRUE(finish(stream).ok());
  for (const auto& one : receivers) EXPECT_TRUE(one.seen().reliable == messages);
}

TEST_P(each_transport, delivers_best_effort_messages_whole_and_at_most_once) {
  add_receivers(3);
  const auto stream = out.open_channel(secret, endpoints(), options("stream"));
  std::uint64_t sent = 0;
  ASSERT_TRUE(eventually([&] {
    EXPECT_TRUE(stream.send(random_bytes(3000, sent++), delivery::best_effort));
    return std::all_of(receivers.begin(), receivers.end(),
                       [](auto& one) { return one.seen().best_effort.size() > 3; });
  }));
  stream.close();
  EXPECT_TRUE(finish(stream).ok());
  for (const auto& one : receivers) {
    std::uint64_t next = 0;
    for (const auto& got : one.seen().best_effort) {
      while (next < sent && !same(got, random_bytes(3000, next))) ++next;
      EXPECT_LT(next++, sent);
    }
  }
}

using multicast_transfer = loopback_fixture;

TEST_F(multicast_transfer, sends_one_compressed_copy_for_all_receivers) {
  add_receivers(8);
  const auto payload = text_bytes(4'000'000);
  const auto report = finish(start(payload, named("model", transport::udp)));
  EXPECT_TRUE(report.ok());
  EXPECT_LT(report.packed_bytes, payload.size() / 2);
  EXPECT_GT(report.sent_bytes, report.packed_bytes);
  EXPECT_LT(report.sent_bytes, 3 * report.packed_bytes);
  for (const auto& one : receivers) EXPECT_TRUE(one.has("model", payload));
}

TEST_F(multicast_transfer, runs_several_at_once) {
  add_receivers(3);
  std::vector<transfer> running;
  running.reserve(8);
  for (int i = 0; i < 8; ++i)
    running.push_back(
        start(random_bytes(3 * block, i), named(std::to_string(i), i % 2 ? transport::udp : transport::tcp)));
  for (int i = 0; i < 8; ++i) {
    EXPECT_TRUE(finish(running[i]).ok());
    for (const auto& one : receivers) EXPECT_TRUE(one.has(std::to_string(i), random_bytes(3 * block, i)));
  }
}

TEST_F(multicast_transfer, finishes_at_once_without_receivers) {
  EXPECT_TRUE(finish(start(random_bytes(10), {})).outcomes.empty());
}

TEST_F(multicast_transfer, reports_outcomes_early_and_lets_a_late_receiver_catch_up) {
  add_receivers(3);
  auto& late = receivers[1];
  late.real->remove_key(late.first_key);
  const auto payload = random_bytes(70 * block);
  std::atomic<int> outcomes = 0;
  auto options = named("payload");
  options.on_outcome = [&](const outcome&) { ++outcomes; };
  const auto running = start(payload, options);
  ASSERT_TRUE(eventually([&] { return outcomes == 2; }));
  EXPECT_FALSE(running.wait_for(0ms));
  const auto new_key = late.real->add_key(secret);
  EXPECT_TRUE(finish(running).ok());
  EXPECT_TRUE(late.has("payload", payload));
  EXPECT_EQ(late.seen().last_key, new_key);
}

TEST_F(multicast_transfer, does_not_wait_for_a_receiver_that_stores_nothing) {
  std::promise<void> release;
  receiver_options blocked;
  blocked.on_progress = [gate = release.get_future().share()](const auto&, auto) { gate.wait(); };
  add_receiver(blocked);
  add_receivers(2);
  const auto payload = random_bytes(100 * block);
  const auto running = start(payload, named("payload"));
  EXPECT_TRUE(eventually(
      [&] { return receivers[1].has("payload", payload) && receivers[2].has("payload", payload); }));
  release.set_value();
  EXPECT_TRUE(finish(running).ok());
  EXPECT_TRUE(receivers[0].has("payload", payload));
}

TEST_F(multicast_transfer, names_a_receiver_with_another_key) {
  add_receiver();
  const auto& stranger = receivers.emplace_back(key::generate(), receiver_options{});
  auto options = named("payload");
  options.timeout = 2s;
  const auto report = finish(start(random_bytes(1000), options));
  EXPECT_THAT(codes(report), ElementsAre("delivered", "unreachable"));
  EXPECT_EQ(report.outcomes[1].receiver, stranger.where);
  EXPECT_TRUE(stranger.seen().payloads.empty());
}

TEST_F(multicast_transfer, tells_the_sender_of_refusals_and_failed_handlers) {
  receiver_options small, full, throwing, odd;
  small.max_payload_size = 999;
  full.max_transfers = 0;
  throwing.on_payload = [](const auto&, const auto&) { throw std::runtime_error("no room for it"); };
  odd.on_payload = [](const auto&, const auto&) { throw 1; };
  for (const auto& options : {small, full, throwing, odd, receiver_options{}}) add_receiver(options);
  const auto report = finish(start(random_bytes(1000), named("payload")));
  EXPECT_THAT(codes(report), ElementsAre("refused", "refused", "write failed", "write failed", "delivered"));
  EXPECT_THAT(report.outcomes[0].result.detail, HasSubstr("999"));
  EXPECT_EQ(report.outcomes[2].result.detail, "no room for it");
}

TEST_F(multicast_transfer, can_be_cancelled_from_either_side) {
  add_receivers(3);
  std::atomic<std::uint64_t> delivered = 0;
  auto options = named("stream");
  options.on_progress = [&](std::uint64_t count) { delivered = count; };
  const auto stream = out.open_channel(secret, endpoints(), options);
  ASSERT_TRUE(stream.send(random_bytes(10)));
  ASSERT_TRUE(eventually([&] { return delivered == 1; }));
  for (const auto& one : receivers) EXPECT_EQ(one.seen().reliable.size(), 1);

  stream.cancel(receivers[0].where);
  receivers[1].real->remove_key(receivers[1].first_key);
  ASSERT_TRUE(eventually(
      [&] { return !receivers[0].seen().results.empty() && !receivers[1].seen().results.empty(); }));
  ASSERT_TRUE(stream.send(random_bytes(10)));
  ASSERT_TRUE(eventually([&] { return delivered == 2; }));
  EXPECT_EQ(receivers[0].seen().reliable.size(), 1);
  EXPECT_EQ(receivers[2].seen().reliable.size(), 2);

  stream.cancel();
  EXPECT_THAT(codes(finish(stream)), Each("cancelled"));
  ASSERT_TRUE(eventually([&] { return !receivers[2].seen().results.empty(); }));
  EXPECT_EQ(receivers[2].seen().results[0].code, status_code::cancelled);
}

TEST_F(multicast_transfer, outlives_its_sender_as_cancelled) {
  add_receiver();
  const auto stream = sender().open_channel(secret, endpoints());
  EXPECT_THAT(codes(stream.wait()), ElementsAre("cancelled"));
  EXPECT_FALSE(stream.send({}));
  stream.cancel();
}

TEST_F(multicast_transfer, pushes_back_when_a_channel_is_full) {
  auto& late = add_receiver();
  late.real->remove_key(late.first_key);
  const auto stream = out.open_channel(secret, endpoints(), named("stream"));
  const bytes largest(max_message_size);
  int accepted = 0;
  while (accepted < 10 && stream.send(largest)) ++accepted;
  EXPECT_EQ(accepted, 4);
  late.real->add_key(secret);
  EXPECT_TRUE(eventually([&] { return stream.send({}); }));
  stream.close();
  EXPECT_TRUE(finish(stream).ok());
  EXPECT_EQ(late.seen().reliable.size(), 5);
}

TEST_F(multicast_transfer, is_not_disturbed_by_stray_packets_and_connections) {
  const auto where = add_receiver().where;
  const sockaddr_in target{AF_INET, htons(where.port), {htonl(where.host.bits)}, {}};
  const auto connect_by = [&](int type) {
    detail::descriptor stray(socket(AF_INET, type, 0));
    EXPECT_EQ(connect(stray.get(), reinterpret_cast<const sockaddr*>(&target), sizeof target), 0);
    return stray;
  };
  const auto datagrams = connect_by(SOCK_DGRAM), silent = connect_by(SOCK_STREAM),
             noisy = connect_by(SOCK_STREAM);
  for (std::size_t i = 0; i < 600; ++i) {
    auto junk = random_bytes(1 + i, i);
    junk[0] = static_cast<std::byte>(i);
    ASSERT_GT(send(datagrams.get(), junk.data(), junk.size(), 0), 0);
  }
  const auto junk = random_bytes(20'000);
  ASSERT_GT(send(noisy.get(), junk.data(), junk.size(), MSG_NOSIGNAL), 0);
  char reply = 0;
  EXPECT_LE(recv(noisy.get(), &reply, 1, 0), 0);

  EXPECT_TRUE(finish(start(junk, named("payload", transport::tcp))).ok());
  EXPECT_TRUE(receivers[0].has("payload", junk));
  EXPECT_LT(recv(datagrams.get(), &reply, 1, MSG_DONTWAIT), 0);
}

TEST_F(multicast_transfer, rejects_bad_arguments) {
  const auto where = add_receiver().where;
  const auto open = [&](std::vector<endpoint> to, send_options options = {}) {
    return out.open_channel(secret, std::move(to), std::move(options));
  };
  EXPECT_THROW(open({where, where}), error);
  EXPECT_THROW(open({{where.host, 0}}), error);
  EXPECT_THROW(open({where}, named(std::string(256, 'x'))), error);
  EXPECT_THROW((void)open({where}).send(bytes(max_best_effort_size + 1), delivery::best_effort), error);
  auto fabric = named("", transport::fabric);
  fabric.fabric_provider = "none";
  EXPECT_THROW(open({where}, fabric), error);
  receiver_options anywhere, taken;
  anywhere.interface = {};
  taken.port = where.port;
  EXPECT_THROW(receiver{anywhere}, error);
  EXPECT_THROW(receiver{taken}, error);
}

class multicast_file : public loopback_fixture {
 protected:
  multicast_file() { std::filesystem::create_directory(inbox); }
  ~multicast_file() override { receivers.clear(); }

  void add_file_receiver(bool overwrite = false) {
    receiver_options options;
    options.output_directory = inbox;
    options.overwrite = overwrite;
    add_receiver(options);
  }

  scratch_folder folder;
  std::filesystem::path inbox = folder / "inbox";
};

TEST_F(multicast_file, stays_inside_the_output_folder) {
  add_file_receiver(true);
  for (const std::string& name : {std::string("../out"), (folder / "out").string(), std::string(".."),
                                  std::string(), std::string("a\0b", 3), std::string("a\nb")})
    EXPECT_THAT(codes(finish(start(random_bytes(10), named(name)))), ElementsAre("refused")) << name;
  std::filesystem::create_symlink(folder / "out", inbox / "link");
  EXPECT_TRUE(finish(start(random_bytes(10), named("link"))).ok());
  EXPECT_THAT(names_in(folder.path()), ElementsAre("inbox"));
  EXPECT_THAT(names_in(inbox), ElementsAre("link"));
}

TEST_F(multicast_file, does_not_appear_if_the_source_changes) {
  add_file_receiver();
  write_file(folder / "model", random_bytes(200 * block));
  auto options = named("");
  options.on_progress = [&](std::uint64_t) { std::filesystem::resize_file(folder / "model", block); };
  const auto report = finish(out.send_file(folder / "model", secret, endpoints(), options));
  EXPECT_THAT(codes(report), ElementsAre("read failed"));
  EXPECT_THAT(report.outcomes[0].result.detail, HasSubstr("changed"));
  ASSERT_TRUE(eventually([&] { return !receivers[0].seen().results.empty(); }));
  EXPECT_TRUE(names_in(inbox).empty());
}

TEST_F(multicast_file, does_not_replace_one_that_appears_meanwhile) {
  receiver_options options;
  options.output_directory = inbox;
  options.on_progress = [&](const auto&, auto) { write_file(inbox / "model", random_bytes(5)); };
  add_receiver(options);
  EXPECT_THAT(codes(finish(start(random_bytes(1000), named("model")))), ElementsAre("refused"));
  EXPECT_EQ(read_file(inbox / "model"), random_bytes(5));
  EXPECT_THAT(names_in(inbox), ElementsAre("model"));
}

}  // namespace
}  // namespace grp::multicast::test
