// Drives the dispatcher with simulated members, networks and faults, all drawn from a seed.

#include <deque>
#include <map>
#include <numeric>
#include <random>

#include "groups/call/dispatcher.hpp"
#include "tests/groups/fixture.hpp"

namespace grp::test {
namespace {

using detail::call_id;
using detail::member_id;
using detail::ticket;
using outcomes = std::vector<outcome<int>>;

constexpr std::size_t window = 3;

/// Every call carries distinct numbers, and a member answers with each plus a million times the number
/// of the load that it has. So a result shows a part that is missing, repeated, misplaced or stale.
class simulation : public detail::dispatcher::delegate {
 public:
  simulation(unsigned seed, const std::vector<member>& actors)
      : random_(seed),
        spare_(actors.begin(), actors.end()),
        anchored_(seed % 2 == 0),
        group_(rules(), {.window = window}, *this) {}

  void run() {
    for (int i = 0; i < 3; ++i) join();
    for (int step = 0; step < 400; ++step) {
      now_ += std::chrono::microseconds{below(3000)};
      auto roll = below(100);
      if (roll < 5) {
        request();
      } else if (roll < 7) {
        load();
      } else if (roll < 15) {
        churn();
      } else {
        work();
      }
    }
    // Heartbeats end what is frozen, and the others finish.
    for (auto& [id, x] : std::map{members_}) {
      if (x.frozen) group_.on_member_lost(id, now_);
    }
    for (int step = 0; step < 100'000 && !expected_.empty(); ++step) {
      now_ += 1ms;
      work();
    }
    EXPECT_THAT(expected_, testing::IsEmpty());
  }

  std::size_t complete_results = 0;
  std::uint64_t reassigned() const { return total(&member_stats::tasks_reassigned); }
  std::uint64_t hedged() const { return total(&member_stats::tasks_hedged); }

 private:
  struct letter {
    ticket id;
    caf::message content;
  };

  struct simulated_member {
    std::string name;
    /// Multicasts on their way, which a unicast could overtake.
    std::deque<letter> transit = {};
    std::deque<letter> mailbox = {};
    int loaded = 0;
    bool frozen = false;
  };

  std::vector<policies> rules() {
    // With one member that never fails and no limit on attempts, every call must succeed.
    retry_options retry{.attempts = anchored_ ? 1000U : 2U, .hedge = below(2) == 0};
    farm_options farming{.prefetch = below(3), .admit_joiners = below(2) == 0};
    return {
        on<load_atom>().over(reliable_multicast).retained().await(one).get(),
        on<sum_atom>()
            .scatter(by_weight<numbers>)
            .over(reliable_multicast)
            .idempotent(retry)
            .gather<int>()
            .get(),
        on<number_atom>().scatter(evenly<numbers>).to(least_loaded(1)).idempotent(retry).gather<int>().get(),
        on<note_atom>().scatter(evenly<numbers>).gather<int>().get(),
        on<square_atom>().farm<int>(farming).idempotent(retry).outcomes<int>().get(),
        on<spin_atom>().farm<int>(farming).idempotent(retry).stream<int>().get(),
    };
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::uint64_t total(std::uint64_t member_stats::*field) const {
    std::uint64_t sum = 0;
    for (const auto& x : group_.members().stats()) sum += x.*field;
    return sum;
  }

  // -- what happens --

  void submit(const caf::message& x, numbers expected) {
    auto id = static_cast<call_id>(++last_call_);
    expected_[id] = {std::move(expected), anchored_ && !x.match_element<note_atom>(0), {}};
    group_.on_request(id, *group_.find_rule(x), caf::message{x}, now_);
  }

  void request() {
    numbers items(below(60));
    std::iota(items.begin(), items.end(), 0);
    auto expected = items;
    for (auto& x : expected) x += loaded_ * 1'000'000;
    std::array<caf::atom_value, 5> kinds{sum_atom_v, number_atom_v, note_atom_v, square_atom_v, spin_atom_v};
    submit(caf::make_message(kinds[below(kinds.size())], items), expected);
  }

  void load() { submit(caf::make_message(load_atom_v, ++loaded_), {}); }

  void join() {
    if (spare_.empty()) return;
    spare_.front().weight = 1.0 + static_cast<double>(below(4));
    EXPECT_FALSE(group_.join({spare_.front()}, now_));
    spare_.pop_front();
  }

  void churn() {
    auto roll = below(5);
    if (roll < 2 || members_.empty()) return join();
    auto victim = std::next(members_.begin(), below(members_.size()));
    if (anchored_ && victim == members_.begin()) return;
    if (roll == 2) return group_.on_member_lost(victim->first, now_);
    if (roll == 3) victim->second.frozen = true;
    if (roll == 4) group_.leave(std::string{victim->second.name}, now_);
  }

  void work() {
    if (group_.wakeup() && *group_.wakeup() <= now_) group_.on_timer(now_);
    if (members_.empty()) return;
    auto& x = std::next(members_.begin(), below(members_.size()))->second;
    if (x.frozen) return;
    if (!x.transit.empty() && below(2) == 0) {
      x.mailbox.push_back(x.transit.front());
      x.transit.pop_front();
      return group_.on_delivered(x.mailbox.back().id, now_);
    }
    if (x.mailbox.empty()) return;
    auto [id, content] = x.mailbox.front();
    x.mailbox.pop_front();
    caf::message answer;
    if (content.match_element<load_atom>(0)) {
      EXPECT_GT(content.get_as<int>(1), x.loaded);
      x.loaded = content.get_as<int>(1);
    } else {
      auto items = content.get_as<numbers>(1);
      for (auto& item : items) item += x.loaded * 1'000'000;
      answer = caf::make_message(std::move(items));
    }
    group_.on_answer(id, std::move(answer), {}, now_);
  }

  // -- what the dispatcher does --

  void send(std::span<detail::delivery> batch) override {
    for (auto& x : batch) {
      auto& to = members_.at(x.id.member);
      EXPECT_TRUE(x.route.multicast || to.transit.empty()) << "a unicast overtook a multicast";
      (x.route.multicast ? to.transit : to.mailbox).push_back({x.id, x.message});
      EXPECT_LE(to.transit.size() + to.mailbox.size(), window);
    }
  }

  void stream(call_id id, caf::message partial) override {
    for (const auto& x : partial.get_as<outcomes>(1)) expected_.at(id).streamed.push_back(x);
  }

  void respond(call_id id, caf::expected<caf::message> result) override {
    auto entry = expected_.extract(id);
    ASSERT_FALSE(entry.empty()) << "a call was answered twice";
    auto& [expected, must_succeed, all] = entry.mapped();
    if (!result) {
      EXPECT_FALSE(must_succeed) << describe(result.error());
      return;
    }
    if (result->match_elements<numbers>()) {
      EXPECT_EQ(result->get_as<numbers>(0), expected);
      ++complete_results;
      return;
    }
    if (result->match_elements<outcomes>()) all = result->get_as<outcomes>(0);
    std::sort(all.begin(), all.end(), [](const auto& x, const auto& y) { return x.index < y.index; });
    ASSERT_EQ(all.size(), expected.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      EXPECT_EQ(all[i].index, i);
      EXPECT_TRUE(all[i].error ? !must_succeed : all[i].value == expected[i]) << describe(all[i].error);
    }
  }

  bool attach_member(member_id id, const member& joiner) override {
    members_[id] = {joiner.name};
    return below(3) > 0;
  }

  void detach_member(member_id id, const member&) override { members_.erase(id); }
  void announce(const view& current) override { EXPECT_EQ(current.number, ++view_number_); }
  void withdraw(const member&, ticket, const policies&) override {}
  void abort_transfers(call_id) override {}

  struct expectation {
    numbers values;
    bool must_succeed = false;
    outcomes streamed;
  };

  std::mt19937 random_;
  std::deque<member> spare_;
  bool anchored_;
  detail::dispatcher group_;
  detail::time_point now_;
  std::map<member_id, simulated_member> members_;
  std::map<call_id, expectation> expected_;
  std::uint64_t last_call_ = 0;
  std::uint64_t view_number_ = 0;
  int loaded_ = 0;
};

class churn_test : public with_workers {
 protected:
  churn_test() : with_workers(hosting::one_process) {}
};

TEST_F(churn_test, each_part_counts_exactly_once_and_meets_the_load_before_it) {
  // The dispatcher only compares handles, so these actors get no messages.
  auto actors = workers(20);
  std::size_t complete = 0;
  std::size_t reassigned = 0;
  std::size_t hedged = 0;
  for (unsigned seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    simulation world{seed, actors};
    world.run();
    complete += world.complete_results;
    reassigned += world.reassigned();
    hedged += world.hedged();
  }
  EXPECT_GT(complete, 1000U);
  EXPECT_GT(reassigned, 1000U);
  EXPECT_GT(hedged, 100U);
}

TEST(portions_test, are_consecutive_complete_and_within_one_of_their_share) {
  std::mt19937 random{1};
  for (int round = 0; round < 2000; ++round) {
    std::vector<double> shares(1 + random() % 9);
    for (auto& x : shares) x = std::ldexp(1 + random() % 100, static_cast<int>(random() % 20) - 10);
    auto sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    std::size_t total = random() >> (random() % 32);
    std::size_t next = 0;
    auto parts = portions(total, shares);
    ASSERT_EQ(parts.size(), shares.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      ASSERT_EQ(parts[i].first, next);
      ASSERT_NEAR(parts[i].count, total * shares[i] / sum, 1.001);
      next += parts[i].count;
    }
    ASSERT_EQ(next, total);
  }
}

TEST(enough_for_test, takes_the_fastest_members_that_suffice) {
  member info;
  caf::message request;
  std::vector<candidate> candidates{{&info, 0, 10}, {&info, 0, 50}, {&info, 0, 30}};
  auto chosen = [&](std::size_t work) { return enough_for(2s)({request, work, candidates}).chosen; };
  EXPECT_THAT(chosen(100), testing::ElementsAre(1));
  EXPECT_THAT(chosen(101), testing::ElementsAre(1, 2));
  EXPECT_THAT(chosen(1000), testing::ElementsAre(0, 1, 2));
}

TEST(ledger_test, chunks_grow_to_the_chunk_time_and_shrink_at_the_end) {
  detail::ledger tasks{{.size = 10'000, .farm = true, .max_chunk = 1000, .chunk_time = 64ms}};
  tasks.seat(member_id{1}, 1, {});
  std::vector<std::size_t> sizes;
  while (auto part = tasks.take(member_id{1}, {})) {
    sizes.push_back(part->count);
    tasks.answer(member_id{1}, part->id, 1ms, {});
  }
  EXPECT_THAT(std::vector(sizes.begin(), sizes.begin() + 5), testing::ElementsAre(1, 4, 16, 64, 64));
  EXPECT_EQ(sizes.back(), 1U);
  EXPECT_EQ(std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}), 10'000U);
}

}  // namespace
}  // namespace grp::test
