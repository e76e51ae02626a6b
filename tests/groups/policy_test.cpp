// Each policy with healthy members, in one process and across processes.

#include <set>

#include "tests/groups/fixture.hpp"

namespace grp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using names = std::vector<std::string>;

int add(int x, int y) { return x + y; }

// -- mapping ----------------------------------------------------------------------------------------

class mapping_test : public anywhere {};
INSTANTIATE_TEST_SUITE_P(groups, mapping_test, both_hostings);

TEST_P(mapping_test, round_robin_takes_turns) {
  auto group = make_group(system, workers(3), on<name_atom>().to(one));
  names served;
  while (served.size() < 4) served.push_back(ask(group, name_atom_v).get<std::string>());
  EXPECT_THAT(served, ElementsAre("n1", "n2", "n3", "n1"));
}

TEST_P(mapping_test, random_reaches_everyone) {
  auto group = make_group(system, workers(3), on<name_atom>().to(random_member(7)));
  std::set<std::string> served;
  for (int i = 0; i < 40; ++i) served.insert(ask(group, name_atom_v).get<std::string>());
  EXPECT_EQ(served.size(), 3U);
}

TEST_P(mapping_test, least_loaded_avoids_a_busy_member) {
  auto members = workers(3);
  auto group = make_group(system, members, on<note_atom>().to(named({"n2"})),
                          on<name_atom>().to(least_loaded(2)).gather<std::string>());
  pause(members[1]);
  ask(group, note_atom_v, 1);
  for (int i = 0; i < 3; ++i) EXPECT_THAT(ask(group, name_atom_v).get<names>(), ElementsAre("n1", "n3"));
}

TEST_P(mapping_test, consistent_hash_moves_only_the_keys_of_a_leaver) {
  auto group = make_group(system, workers(3), on<name_atom>().to(consistent_hash<int>()));
  auto owners = [&] {
    names result;
    for (int key = 0; key < 60; ++key) result.push_back(ask(group, name_atom_v, key).get<std::string>());
    return result;
  };
  auto before = owners();
  EXPECT_EQ(std::set(before.begin(), before.end()).size(), 3U);
  ask(group, leave_atom_v, "n2").get<view>();
  auto after = owners();
  for (std::size_t i = 0; i < before.size(); ++i) EXPECT_EQ(before[i] == after[i], before[i] != "n2");
  EXPECT_EQ(ask(group, name_atom_v).error(), errc::bad_request);
}

TEST_P(mapping_test, a_fixed_set_answers_in_its_own_order_and_needs_all_of_it) {
  auto group = make_group(system, workers(3), on<name_atom>().to(named({"n3", "n1"})).gather<std::string>(),
                          on<number_atom>().to(least_loaded(4)));
  EXPECT_THAT(ask(group, name_atom_v).get<names>(), ElementsAre("n3", "n1"));
  EXPECT_EQ(ask(group, number_atom_v).error(), errc::no_members);
  ask(group, leave_atom_v, "n1");
  EXPECT_EQ(ask(group, name_atom_v).error(), errc::no_members);
}

TEST_P(mapping_test, labels_narrow_another_mapping) {
  auto members = workers(3);
  members[0].labels = members[2].labels = {"gpu"};
  auto group = make_group(system, members, on<name_atom>().to(labelled("gpu")).gather<std::string>(),
                          on<number_atom>().to(labelled("gpu", round_robin())));
  EXPECT_THAT(ask(group, name_atom_v).get<names>(), ElementsAre("n1", "n3"));
  EXPECT_EQ(ask(group, number_atom_v).get<int>(), 1);
  EXPECT_EQ(ask(group, number_atom_v).get<int>(), 3);
}

TEST_P(mapping_test, a_loose_deadline_needs_one_member_once_all_are_measured) {
  auto group = make_group(system, workers(3),
                          on<sum_atom>().to(enough_for(1h)).scatter(evenly<numbers>).gather<int>());
  EXPECT_THAT(ask(group, sum_atom_v, up_to(6)).get<numbers>(), ElementsAre(3, 7, 11));
  EXPECT_THAT(ask(group, sum_atom_v, up_to(6)).get<numbers>(), ElementsAre(21));
}

TEST_P(mapping_test, a_lambda_is_a_policy_and_its_mistakes_fail_only_the_call) {
  auto by_key = [](const mapping_context& x) {
    return selection{{static_cast<std::size_t>(x.request.get_as<int>(1))}};
  };
  auto throws = [](const mapping_context&) -> selection { throw std::runtime_error{"out of ideas"}; };
  auto group = make_group(system, workers(2), on<name_atom, int>().to(by_key), on<number_atom>().to(throws));
  EXPECT_EQ(ask(group, name_atom_v, 2).error(), errc::bad_policy);
  EXPECT_THAT(describe(ask(group, number_atom_v).error()), HasSubstr("out of ideas"));
  EXPECT_EQ(ask(group, name_atom_v).error(), errc::bad_request);
  EXPECT_EQ(ask(group, name_atom_v, 1).get<std::string>(), "n2");
}

TEST_P(mapping_test, a_group_survives_whatever_its_rules_throw) {
  rule picky{
      [](const caf::message& x) { return x.size() > 1 ? throw std::runtime_error{"too long"} : false; }};
  auto odd = on<number_atom>().to([](const mapping_context&) -> selection { throw 42; });
  auto group = make_group(system, workers(1), picky, odd, on<name_atom>());
  EXPECT_THAT(describe(ask(group, name_atom_v, 1).error()), HasSubstr("too long"));
  EXPECT_EQ(ask(group, number_atom_v).error(), errc::bad_policy);
  EXPECT_EQ(ask(group, name_atom_v).get<std::string>(), "n1");
}

// -- input ------------------------------------------------------------------------------------------

class input_test : public anywhere {};
INSTANTIATE_TEST_SUITE_P(groups, input_test, both_hostings);

TEST_P(input_test, scatter_loses_no_remainder) {
  auto group = make_group(system, workers(3), on<sum_atom>().scatter(evenly<numbers>).gather<int>());
  EXPECT_THAT(ask(group, sum_atom_v, numbers(11, 1)).get<numbers>(), ElementsAre(4, 3, 4));
  EXPECT_THAT(ask(group, sum_atom_v, numbers{5}).get<numbers>(), ElementsAre(0, 5, 0));
}

TEST_P(input_test, scatter_follows_weights) {
  auto members = workers(2);
  members[1].weight = 3;
  auto group = make_group(system, members, on<sum_atom>().scatter(by_weight<numbers>).gather<int>());
  EXPECT_THAT(ask(group, sum_atom_v, numbers(100, 1)).get<numbers>(), ElementsAre(25, 75));
}

TEST_P(input_test, scatter_takes_a_function_that_may_leave_members_out) {
  auto by_parity = [](const numbers& xs, weights) {
    std::vector<numbers> parts(2);
    for (auto x : xs) parts[x % 2].push_back(x);
    return parts;
  };
  auto group = make_group(system, workers(3), on<sum_atom>().scatter(by_parity).gather<int>());
  EXPECT_THAT(ask(group, sum_atom_v, up_to(5)).get<numbers>(), ElementsAre(6, 9));
  ask(group, leave_atom_v, "n1");
  ask(group, leave_atom_v, "n2");
  EXPECT_EQ(ask(group, sum_atom_v, up_to(5)).error(), errc::bad_policy);
}

TEST_P(input_test, each_argument_has_its_own_distribution) {
  auto members = workers(3);
  auto dot = on<sum_atom>().scatter(evenly<numbers>, 1).scatter(evenly<numbers>, 2).merge(add);
  for (auto route : {reliable_unicast, reliable_multicast}) {
    auto group = make_group(system, members, dot.over(route));
    EXPECT_EQ(ask(group, sum_atom_v, up_to(1000), numbers(1000, 2), 3).get<int>(), 500'500 * 6);
  }
}

TEST_P(input_test, a_farm_gathers_in_task_order) {
  auto group = make_group(system, workers(3), on<square_atom>().farm<int>().gather<int>());
  EXPECT_EQ(ask(group, square_atom_v, up_to(5000)).get<numbers>(), squares(up_to(5000)));
  EXPECT_EQ(ask(group, square_atom_v, numbers{}).get<numbers>(), numbers{});
  std::size_t done = 0;
  for (const auto* name : {"n1", "n2", "n3"}) {
    EXPECT_GT(stats_of(group, name).tasks_done, 0U);
    done += stats_of(group, name).tasks_done;
  }
  EXPECT_EQ(done, 5000U);
}

// -- synchronisation --------------------------------------------------------------------------------

class synchronisation_test : public anywhere {
 protected:
  /// Three workers, of which the last reads no mail.
  caf::actor with_one_paused(const rule& x) {
    members = workers(3);
    pause(members[2]);
    return make_group(system, members, {x}, {.window = 2});
  }

  std::vector<member> members;
};
INSTANTIATE_TEST_SUITE_P(groups, synchronisation_test, both_hostings);

TEST_P(synchronisation_test, none_answers_once_sent_and_a_full_window_delays_it) {
  auto group = with_one_paused(on<note_atom>().await(none));
  EXPECT_FALSE(ask(group, note_atom_v, 1).error());
  EXPECT_FALSE(ask(group, note_atom_v, 2).error());
  auto third = ask(group, note_atom_v, 3);
  ask(group, view_atom_v).get<view>();
  EXPECT_FALSE(third.is_ready());
  resume(members[2]);
  EXPECT_FALSE(third.error());
  EXPECT_THAT(ask(members[2].handle, notes_atom_v).get<numbers>(), ElementsAre(1, 2, 3));
}

TEST_P(synchronisation_test, one_takes_the_first_answer) {
  EXPECT_THAT(ask(with_one_paused(on<number_atom>().await(one)), number_atom_v).get<int>(),
              testing::AnyOf(1, 2));
}

TEST_P(synchronisation_test, a_fixed_number_and_a_majority_do_not_wait_for_the_rest) {
  auto group = with_one_paused(on<number_atom>().await(answers(2)).gather<int>());
  EXPECT_THAT(ask(group, number_atom_v).get<numbers>(), ElementsAre(1, 2));
  group = make_group(system, members, on<number_atom>().await(majority).merge(add));
  EXPECT_EQ(ask(group, number_atom_v).get<int>(), 3);
}

TEST_P(synchronisation_test, a_predicate_or_a_name_picks_the_answer) {
  auto group = with_one_paused(on<number_atom>().await(until<int>([](int x) { return x == 2; })));
  EXPECT_EQ(ask(group, number_atom_v).get<int>(), 2);
  group = make_group(system, members, on<number_atom>().await(answer_from("n1")));
  EXPECT_EQ(ask(group, number_atom_v).get<int>(), 1);
}

TEST_P(synchronisation_test, agreement_outvotes_a_wrong_member) {
  auto members = workers(1, 13);
  for (const auto& x : workers(2, 42)) members.push_back(x);
  auto group = make_group(system, members, on<number_atom>().await(agreement<int>));
  EXPECT_EQ(ask(group, number_atom_v).get<int>(), 42);
  ask(group, leave_atom_v, "n3");
  EXPECT_EQ(ask(group, number_atom_v).error(), errc::unmet);
}

TEST_P(synchronisation_test, a_deadline_fails_the_call) {
  auto error = ask(with_one_paused(on<number_atom>().within(20ms)), number_atom_v).error();
  EXPECT_EQ(error, errc::deadline_passed);
  EXPECT_THAT(describe(error), HasSubstr("20 ms"));
}

TEST_P(synchronisation_test, a_call_fails_as_soon_as_it_cannot_be_met) {
  auto group = with_one_paused(on<number_atom>());
  ask(group, join_atom_v, workers(1, -1));
  EXPECT_EQ(describe(ask(group, number_atom_v).error()), "invalid_argument: n4 has no number");
}

TEST_P(synchronisation_test, unsent_work_is_cancelled_unless_the_rule_runs_to_completion) {
  auto write = on<note_atom>().await(majority);
  auto group = with_one_paused(write);
  for (int x : up_to(4)) EXPECT_FALSE(ask(group, note_atom_v, x).error());
  group = make_group(system, members, {write.run_to_completion()}, {.window = 1});
  for (int x : {5, 6, 7}) EXPECT_FALSE(ask(group, note_atom_v, x).error());
  resume(members[2]);
  EXPECT_TRUE(eventually([&] {
    return ask(members[2].handle, notes_atom_v).get<numbers>() == numbers{1, 2, 5, 6, 7};
  }));
}

TEST_P(synchronisation_test, a_member_still_at_work_gets_the_notice) {
  auto group =
      with_one_paused(on<number_atom>().await(answers(2)).cancel_with(caf::make_message(resume_atom_v)));
  ask(group, number_atom_v).get<int>();
  // The notice is urgent, and CAF returns to skipped ordinary mail only after more of that has come.
  EXPECT_TRUE(eventually([&, first = ask(members[2].handle, number_atom_v)] {
    ask(members[2].handle, name_atom_v);
    return first.is_ready();
  }));
}

TEST_P(synchronisation_test, calls_beyond_the_limit_are_refused) {
  auto members = workers(1);
  auto group = make_group(system, members, {on<number_atom>()}, {.window = 1, .max_calls = 2});
  pause(members[0]);
  auto first = ask(group, number_atom_v);
  auto second = ask(group, number_atom_v);
  EXPECT_EQ(ask(group, number_atom_v).error(), errc::overloaded);
  resume(members[0]);
  EXPECT_EQ(first.get<int>() + second.get<int>() + ask(group, number_atom_v).get<int>(), 3);
}

// -- collection -------------------------------------------------------------------------------------

class collection_test : public anywhere {};
INSTANTIATE_TEST_SUITE_P(groups, collection_test, both_hostings);

TEST_P(collection_test, gather_and_merge_keep_member_order) {
  auto members = workers(3);
  auto group =
      make_group(system, members,
                 on<name_atom>().merge([](const std::string& x, const std::string& y) { return x + y; }),
                 on<number_atom>().merge([](const numbers& xs) { return xs.front() * 10 + xs.back(); }));
  pause(members[0]);
  auto joined = ask(group, name_atom_v);
  resume(members[0]);
  EXPECT_EQ(joined.get<std::string>(), "n1n2n3");
  EXPECT_EQ(ask(group, number_atom_v).get<int>(), 13);
}

TEST_P(collection_test, an_answer_of_the_wrong_type_is_an_error) {
  auto group =
      make_group(system, workers(1), on<name_atom>().gather<int>(), on<sum_atom>().farm<int>().gather<int>());
  EXPECT_EQ(ask(group, name_atom_v).error(), errc::bad_reply);
  EXPECT_EQ(ask(group, sum_atom_v, up_to(3)).error(), errc::bad_reply);
}

TEST_P(collection_test, outcomes_include_errors_and_lost_members) {
  auto members = workers(2);
  members.push_back(workers(1, -1)[0]);
  auto group = make_group(system, members, on<number_atom>().outcomes<int>());
  pause(members[1]);
  auto answer = ask(group, number_atom_v);
  ask(group, view_atom_v).get<view>();
  kill(members[1]);
  auto all = answer.get<std::vector<outcome<int>>>();
  ASSERT_EQ(all.size(), 3U);
  EXPECT_EQ(all[0].value, 1);
  EXPECT_FALSE(all[0].error);
  EXPECT_EQ(all[1].error, errc::member_lost);
  EXPECT_EQ(all[2].member, "n3");
  EXPECT_EQ(all[2].error, caf::sec::invalid_argument);
}

TEST_P(collection_test, outcomes_survive_a_deadline) {
  auto members = workers(1);
  pause(members[0]);
  auto group = make_group(system, members, on<number_atom>().within(10ms).outcomes<int>());
  auto all = ask(group, number_atom_v).get<std::vector<outcome<int>>>();
  ASSERT_EQ(all.size(), 1U);
  EXPECT_EQ(all[0].member, "n1");
  EXPECT_EQ(all[0].error, errc::deadline_passed);
}

TEST_P(collection_test, a_stream_yields_results_before_the_call_ends) {
  auto members = workers(2);
  auto group = make_group(system, members, on<square_atom>().farm<int>().stream<int>());
  pause(members[0]);
  auto end = ask(group, square_atom_v, up_to(100));
  numbers results(100);
  for (std::size_t seen = 0; seen < results.size();) {
    auto partial = next_mail();
    ASSERT_TRUE((partial.match_elements<partial_atom, std::vector<outcome<int>>>()));
    if (seen == 0) {
      EXPECT_FALSE(end.is_ready());
      resume(members[0]);
    }
    for (const auto& x : partial.get_as<std::vector<outcome<int>>>(1)) {
      results.at(x.index) += x.value;
      ++seen;
    }
  }
  EXPECT_FALSE(end.error());
  EXPECT_EQ(results, squares(up_to(100)));
}

}  // namespace
}  // namespace grp::test
