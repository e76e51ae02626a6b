// What the encrypted wire lets in, and what it keeps out.

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

#include "multicast/protocol/receiver_session.hpp"
#include "multicast/protocol/sender_session.hpp"
#include "tests/multicast/support.hpp"

namespace grp::multicast::test {
namespace {

using namespace detail;

/// Keeps all datagrams, and has no links.
struct tape final : datagram_outlet, link_outlet {
  byte_span add_datagram(endpoint, std::size_t size) override { return packets.emplace_back(size); }
  bool has_room() override { return true; }
  link_state state(const peer&) override { return link_state::broken; }
  byte_span add_frame(member_id, std::size_t) override { return {}; }
  void close(member_id) override {}

  std::deque<bytes> packets;
};

struct party {
  party(const key& secret, std::uint16_t member, const salt& transfer_salt = {})
      : wire(secret, transfer_salt, {member_id{member}, member}, sent, sent) {}

  tape sent;
  secure_wire wire;
};

class multicast_wire : public testing::Test {
 protected:
  bytes seal() {
    sender.wire.send_direct({member_id{1}, 0, {}, {}}, data_packet{7, 100, 0, 0, 0, contents});
    return sender.sent.packets.back();
  }

  const key secret = key::generate();
  const bytes contents = text_bytes(100);
  party sender{secret, 0};
  party receiver{secret, 1};
};

TEST_F(multicast_wire, hides_the_contents_from_all_but_the_addressee) {
  const auto sealed = seal();
  EXPECT_EQ(std::search(sealed.begin(), sealed.end(), contents.begin(), contents.begin() + 8), sealed.end());
  EXPECT_FALSE(party(key::generate(), 1).wire.open(sealed));
  EXPECT_FALSE(party(secret, 2).wire.open(sealed));
  salt other_transfer{};
  other_transfer.back() = std::byte{1};
  EXPECT_FALSE(party(secret, 1, other_transfer).wire.open(sealed));

  const auto opened = receiver.wire.open(sealed);
  ASSERT_TRUE(opened);
  const auto data = std::get<data_packet>(opened->content);
  EXPECT_EQ(data.block, 7);
  EXPECT_EQ(bytes(data.bytes.begin(), data.bytes.end()), contents);
}

TEST_F(multicast_wire, drops_a_packet_with_any_bit_changed_or_any_end_cut) {
  const auto sealed = seal();
  for (std::size_t bit = 0; bit < 8 * sealed.size(); ++bit) {
    auto changed = sealed;
    changed[bit / 8] ^= std::byte{1} << bit % 8;
    EXPECT_FALSE(receiver.wire.open(changed)) << bit;
    EXPECT_FALSE(receiver.wire.open(byte_view(sealed).first(bit / 8))) << bit;
  }
  EXPECT_TRUE(receiver.wire.open(sealed));
}

TEST_F(multicast_wire, admits_each_packet_once_in_any_order) {
  std::vector<bytes> packets(1000);
  for (auto& one : packets) one = seal();
  std::shuffle(packets.begin(), packets.end(), std::mt19937(1));
  for (const auto& one : packets) EXPECT_TRUE(receiver.wire.open(one));
  for (const auto& one : packets) EXPECT_FALSE(receiver.wire.open(one));
  for (std::size_t i = 0; i < replay_window::width; ++i) seal();
  EXPECT_TRUE(receiver.wire.open(seal()));
  for (const auto& one : packets) EXPECT_FALSE(receiver.wire.open(one));
}

TEST(multicast_packets, survive_a_round_trip_and_stay_bounded_when_damaged) {
  assignment_packet assignment;
  assignment.challenge = UINT64_MAX;
  assignment.children = {{member_id{300}, 5, {address::loopback(), 9}, "name"}};
  ack_packet ack;
  ack.requests = {{1 << 20, {0, 200}}, {5, {}}};
  std::mt19937 random(1);
  for (const packet& original :
       {packet(assignment), packet(ack), packet(offer_packet{}), packet(report_packet{})}) {
    bytes encoded, again;
    encode(original, encoded);
    encode(decode(encoded).value(), again);
    EXPECT_EQ(again, encoded);
    for (std::size_t size = 0; size < encoded.size(); ++size)
      EXPECT_FALSE(decode(byte_view(encoded).first(size)));
    for (int round = 0; round < 2000; ++round) {
      auto damaged = encoded;
      for (int i = 0; i < 3; ++i) damaged[random() % damaged.size()] = static_cast<std::byte>(random());
      const auto decoded = decode(damaged);
      if (decoded) encode(*decoded, again);
      EXPECT_TRUE(!decoded || again.size() <= damaged.size());
    }
  }
}

struct one_block final : block_source, block_sink, sender_events {
  block_ptr fetch(block_index index) override { return index == 0 ? only : nullptr; }
  void open() override { opened = true; }
  void push(block_ptr) override { ++pushed; }
  void push_loose(bytes) override {}
  void on_outcome(std::size_t, const status&, transport) override {}
  void on_progress(block_index) override {}

  block_ptr only = std::make_shared<block>(3000);
  bool opened = false;
  int pushed = 0;
};

TEST_F(multicast_wire, an_offer_carries_a_timeout_of_at_least_a_second) {
  one_block payload;
  sender_settings settings;
  settings.receivers = {{address::loopback(), 1}};
  settings.timeout = -1s;
  sender_session(settings, sender.wire, payload, payload, time_point{1h}).poll(time_point{1h});
  EXPECT_EQ(open_offer(secret, sender.sent.packets.front()).value().timeout_ms, 1000);
}

TEST_F(multicast_wire, a_recorded_transfer_delivers_nothing_when_replayed) {
  time_point now{1h};
  one_block live, replayed;
  sender_settings settings;
  settings.receivers = {{address::loopback(), 1}};
  sender_session sending(settings, sender.wire, live, live, now);
  sending.poll(now);
  const auto offer = open_offer(secret, sender.sent.packets.front()).value();
  receiver_session receiving({offer, {}, 1, {1472, 200'000}, {}}, receiver.wire, live, now);
  for (std::size_t down = 0, up = 0, step = 0; step < 20; ++step, now += 1ms) {
    while (down < sender.sent.packets.size()) receiving.on_packet(sender.sent.packets[down++], now);
    receiving.poll(now);
    while (up < receiver.sent.packets.size()) sending.on_packet(receiver.sent.packets[up++], now);
    sending.poll(now);
  }
  ASSERT_EQ(live.pushed, 1);

  party restarted(secret, 1);
  receiver_session victim({offer, {}, 2, {1472, 200'000}, {}}, restarted.wire, replayed, now);
  for (const auto& recorded : sender.sent.packets) {
    victim.on_packet(recorded, now);
    victim.poll(now);
  }
  victim.poll(now + 3s);
  EXPECT_FALSE(replayed.opened);
  EXPECT_EQ(replayed.pushed, 0);
  EXPECT_TRUE(victim.ended());
}

}  // namespace
}  // namespace grp::multicast::test
