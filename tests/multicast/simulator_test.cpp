// The protocol in virtual time, so these figures do not depend on the machine.

#include <gtest/gtest.h>

#include "tests/multicast/simulator/scenario.hpp"

namespace grp::multicast::simulator {
namespace {

result run_well(const scenario& plan) {
  auto outcome = run(plan);
  EXPECT_EQ(faults_in(plan, outcome), "");
  return outcome;
}

/// When all receivers but one had their copy.
duration others_done(const result& outcome, std::size_t except) {
  duration latest{};
  for (std::size_t i = 0; i < outcome.receivers.size(); ++i)
    if (i != except) latest = std::max(latest, outcome.receivers[i].outcome_at);
  return latest;
}

class multicast_seeds : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(multicast, multicast_seeds, testing::Values(1, 21, 33));

TEST_P(multicast_seeds, every_live_receiver_gets_the_exact_bytes) {
  for (int seed = GetParam(); seed < GetParam() + 12; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    run_well(random_scenario(seed));
  }
}

TEST(multicast_simulation, repeats_itself) {
  const auto first = run(random_scenario(3)), second = run(random_scenario(3));
  EXPECT_EQ(first.elapsed, second.elapsed);
  EXPECT_EQ(first.sender_wire_bytes, second.sender_wire_bytes);
}

TEST(multicast_simulation, fills_the_link_despite_random_loss) {
  for (const auto& [loss, share] : {std::pair{0.0, 0.90}, {0.01, 0.88}, {0.05, 0.80}}) {
    const auto plan = lan(16, 50e6, loss, 48);
    const auto outcome = run_well(plan);
    EXPECT_GT(link_share(plan, outcome), share) << loss;
    EXPECT_LT(outcome.sender_wire_bytes, 1.15 * plan.payload_bytes()) << loss;
  }
}

TEST(multicast_simulation, fills_a_long_path) {
  auto plan = lan(4, 100e6, 0, 200);
  plan.sender.delay = 15ms;
  EXPECT_GT(link_share(plan, run_well(plan)), 0.6);
}

TEST(multicast_simulation, backs_off_from_a_shallow_buffer) {
  auto plan = lan(4, 50e6, 0, 48);
  plan.sender.bits_per_second = 1e9;
  for (auto& one : plan.receivers) one.buffer_bytes = 24 * 1024;
  const auto outcome = run_well(plan);
  EXPECT_GT(link_share(plan, outcome), 0.8);
  EXPECT_LT(outcome.receivers[0].dropped_packets, 0.1 * plan.payload_bytes() / 1472);
}

TEST(multicast_simulation, keeps_to_a_rate_cap) {
  for (const auto via : {transport::udp, transport::tcp}) {
    auto plan = lan(4, 200e6, 0.01, 16);
    plan.via = via;
    plan.max_bits_per_second = 20'000'000;
    const auto share = link_share(plan, run_well(plan));
    EXPECT_LT(share, 0.1);
    EXPECT_GT(share, 0.09);
  }
}

TEST(multicast_simulation, a_larger_group_costs_the_sender_only_its_handshakes) {
  const auto small = run_well(lan(16, 50e6, 0.05, 8)), large = run_well(lan(1000, 50e6, 0.05, 8));
  EXPECT_LT(large.feedback_packets, small.feedback_packets + 4 * 1000);
}

TEST(multicast_simulation, a_chain_runs_at_the_speed_of_one_link) {
  auto plan = lan(16, 50e6, 0, 96);
  for (auto& one : plan.receivers) one.without_multicast = {0s, forever};
  const auto outcome = run_well(plan);
  EXPECT_GT(link_share(plan, outcome), 0.8);
  EXPECT_LT(outcome.sender_wire_bytes, 1.1 * plan.payload_bytes());
}

TEST(multicast_simulation, a_long_chain_outlasts_a_pause) {
  auto plan = lan(400, 50e6, 0, 3);
  plan.via = transport::tcp;
  plan.smallest_block = plan.largest_block = 1000;
  plan.receivers.back().time_to_store_block = 5s;
  run_well(plan);
}

TEST(multicast_simulation, a_long_chain_keeps_its_relays_through_bursts_of_loss) {
  auto plan = lan(250, 10e6, 0, 100);
  plan.via = transport::tcp;
  plan.smallest_block = plan.largest_block = 100;
  for (auto& one : plan.receivers) {
    one.delay = 5ms;
    one.burst = 0.005;
  }
  EXPECT_LT(run_well(plan).elapsed, 40s);
}

TEST(multicast_simulation, a_slow_receiver_does_not_hold_the_others_back) {
  for (const auto via : {transport::udp, transport::tcp})
    for (const std::size_t slow : {0, 5})
      for (const bool slow_disk : {false, true}) {
        // It takes 2.1 s at the speed of the link, and the slow receiver needs 20 s.
        auto plan = lan(6, 200e6, 0, 200);
        plan.via = via;
        if (slow_disk)
          plan.receivers[slow].time_to_store_block = 100ms;
        else
          plan.receivers[slow].bits_per_second = 20e6;
        EXPECT_LT(detail::seconds(others_done(run_well(plan), slow)), 7)
            << to_string(via) << slow << slow_disk;
      }
}

TEST(multicast_simulation, children_of_a_dead_head_stay_in_the_tree) {
  auto plan = lan(30, 100e6, 0.02, 100);
  plan.receivers[0].dies = plan.receivers[1].dies = 300ms;
  const auto outcome = run_well(plan);
  EXPECT_EQ(outcome.receivers[0].outcome->code, status_code::unreachable);
  for (std::size_t i = 2; i < 30; ++i) {
    EXPECT_EQ(outcome.receivers[i].via, transport::udp);
    EXPECT_LT(outcome.receivers[i].outcome_at, 5s);
  }
}

TEST(multicast_simulation, all_give_up_soon_after_a_lasting_partition) {
  for (const auto via : {transport::udp, transport::tcp}) {
    auto plan = lan(40, 50e6, 0, 20);
    plan.via = via;
    plan.sender.partitioned = {200ms, forever};
    const auto outcome = run(plan);
    EXPECT_LT(outcome.elapsed, 11s);
    for (const auto& one : outcome.receivers) {
      EXPECT_EQ(one.outcome.value().code, status_code::unreachable);
      EXPECT_TRUE(one.session_ended);
    }
  }
}

}  // namespace
}  // namespace grp::multicast::simulator
