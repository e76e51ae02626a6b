// Packing, cutting and restoring blocks, and the shape of the tree.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "multicast/blocks/block_store.hpp"
#include "multicast/payload/block_codec.hpp"
#include "multicast/protocol/tree.hpp"
#include "tests/multicast/support.hpp"

namespace grp::multicast::test {
namespace {

using namespace detail;

bytes copy_of(byte_view view) { return {view.begin(), view.end()}; }

block_ptr last_block(const bytes& plain) {
  payload_hash hash;
  hash.add(plain);
  return pack_block(plain, hash.result());
}

TEST(multicast_blocks, any_enough_shards_restore_a_block) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    const auto whole = last_block(
        random_bytes(round == 0 ? block_capacity : random() % block_capacity >> round % 16, round));
    const auto cut = geometry::of(whole->size(), min_shard_size + random() % 8000 * (round % 2));
    auto shards = make_parity(*whole, cut, cut.count, max_shards - cut.count);
    for (std::size_t i = 0; i < cut.count; ++i) shards.push_back({i, copy_of(whole->shard(cut, i))});
    std::shuffle(shards.begin(), shards.end(), random);

    block_store store;
    for (std::size_t i = 0; i < cut.count; ++i) {
      const auto asked = store.requests(1);
      ASSERT_EQ(asked.size(), 1);
      EXPECT_EQ(asked[0].shards.size(), i == 0 ? 0 : cut.count - i);
      const data_packet data{0,
                             static_cast<std::uint32_t>(whole->size()),
                             static_cast<std::uint8_t>(shards[i].index),
                             0,
                             0,
                             shards[i].bytes};
      EXPECT_TRUE(store.accept(data));
      EXPECT_FALSE(store.accept(data));
    }
    ASSERT_TRUE(store.whole(0));
    EXPECT_TRUE(same(copy_of(store.whole(0)->bytes()), copy_of(whole->bytes()))) << round;
  }
}

TEST(multicast_blocks, the_store_takes_nothing_outside_its_bounds) {
  const bytes shard(1200);
  block_store store;
  store.advance(10);
  EXPECT_FALSE(store.accept({9, 2400, 0, 0, 0, shard}));
  EXPECT_FALSE(store.accept({10 + block_span, 2400, 0, 0, 0, shard}));
  EXPECT_FALSE(store.accept({10, 1200 * 250, 0, 0, 0, shard}));
  EXPECT_FALSE(store.accept({10, 0, 0, 0, 0, shard}));
  EXPECT_FALSE(store.accept({10, 100, 0, 0, 0, shard}));
  EXPECT_TRUE(store.accept({10, 2400, 0, 0, 0, shard}));
  EXPECT_FALSE(store.accept({10, 3600, 2, 0, 0, shard}));
}

TEST(multicast_blocks, damage_never_unpacks_to_other_bytes) {
  for (const auto& plain : {text_bytes(2000), random_bytes(300), bytes()}) {
    const auto packed = last_block(plain);
    int caught = 0;
    for (std::size_t i = 1; i <= packed->size(); ++i) {
      block damaged(packed->size());
      std::copy(packed->bytes().begin(), packed->bytes().end(), damaged.bytes().begin());
      if (i < packed->size()) damaged.bytes()[i] ^= std::byte{0x11};
      try {
        block_unpacker unpacker;
        EXPECT_TRUE(same(copy_of(unpacker.unpack(damaged)), plain));
      } catch (const failure& failed) {
        EXPECT_EQ(failed.to_status().code, status_code::corrupt);
        EXPECT_LT(i, packed->size());
        ++caught;
      }
    }
    EXPECT_GT(caught, packed->size() / 2);
  }
}

TEST(multicast_tree, a_removal_names_every_member_whose_place_changed) {
  std::mt19937 random(1);
  for (const std::size_t fan_out : {1, 2, 4}) {
    tree layout(fan_out);
    for (std::uint16_t i = 1; i <= 60; ++i) layout.add(member_id{i});
    while (!layout.members().empty()) {
      const auto before = layout;
      const auto changed = layout.remove(layout.members()[random() % layout.members().size()]);
      EXPECT_LE(changed.size(), fan_out + 3);
      for (const auto member : layout.members()) {
        const auto siblings = layout.children(layout.parent(member));
        EXPECT_LE(siblings.size(), fan_out);
        EXPECT_EQ(std::count(siblings.begin(), siblings.end(), member), 1);
        const bool moved = layout.parent(member) != before.parent(member) ||
                           layout.children(member) != before.children(member);
        EXPECT_GE(std::count(changed.begin(), changed.end(), member), moved);
      }
    }
  }
}

}  // namespace
}  // namespace grp::multicast::test
