// Views, faults, retained broadcasts and hierarchies, in one process and across processes.

#include <csignal>

#include "tests/groups/fixture.hpp"
#include "tests/groups/freeze.hpp"

namespace grp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using outcomes = std::vector<outcome<int>>;

constexpr retry_options no_hedging{.hedge = false};

std::vector<std::string> names_in(const view& x) {
  std::vector<std::string> result;
  result.reserve(x.members.size());
  for (const auto& y : x.members) result.push_back(y.name);
  return result;
}

// -- views ------------------------------------------------------------------------------------------

class view_test : public anywhere {};
INSTANTIATE_TEST_SUITE_P(groups, view_test, both_hostings);

TEST_P(view_test, a_subscriber_sees_joins_leaves_and_crashes_in_numbered_views) {
  auto members = workers(3);
  auto group = make_group(system, {members[0]}, on<name_atom>());
  ask(group, subscribe_atom_v);
  ask(group, join_atom_v, std::vector{members[1], members[2]});
  ask(group, leave_atom_v, "n1").get<view>();
  kill(members[2]);
  std::uint64_t number = 0;
  for (const auto& expected :
       std::vector<std::vector<std::string>>{{"n1"}, {"n1", "n2", "n3"}, {"n2", "n3"}, {"n2"}}) {
    auto current = next_mail().get_as<view>(0);
    EXPECT_EQ(current.number, ++number);
    EXPECT_EQ(names_in(current), expected);
  }
  EXPECT_FALSE(stats_of(group, "n3").present);
}

TEST_P(view_test, a_bad_join_changes_nothing) {
  auto members = workers(2);
  auto group = make_group(system, {members[0]}, on<name_atom>());
  for (const auto& bad : {member{members[1].handle, "n1"}, member{members[0].handle, "again"}, member{},
                          member{members[1].handle, "light", {}, 0}, member{group}}) {
    EXPECT_EQ(ask(group, join_atom_v, bad).error(), errc::bad_member);
  }
  EXPECT_EQ(ask(group, leave_atom_v, "nobody").error(), errc::bad_member);
  EXPECT_EQ(ask(group, view_atom_v).get<view>().number, 1U);
  EXPECT_THROW(make_group(system, {members[0], members[0]}, on<name_atom>()), std::invalid_argument);
}

TEST_P(view_test, a_call_keeps_its_view_and_a_leaver_finishes_what_it_began) {
  auto members = workers(3);
  auto group = make_group(system, {members[0], members[1]}, on<number_atom>().gather<int>());
  pause(members[0]);
  auto bound = ask(group, number_atom_v);
  ask(group, join_atom_v, members[2]);
  ask(group, leave_atom_v, "n1");
  EXPECT_THAT(ask(group, number_atom_v).get<numbers>(), ElementsAre(2, 3));
  resume(members[0]);
  EXPECT_THAT(bound.get<numbers>(), ElementsAre(1, 2));
}

TEST_P(view_test, a_farm_may_admit_joiners) {
  auto members = workers(2);
  auto group = make_group(system, {members[0]},
                          on<square_atom>().farm<int>({.admit_joiners = true}).idempotent().gather<int>());
  pause(members[0]);
  auto answer = ask(group, square_atom_v, up_to(50));
  ask(group, join_atom_v, members[1]);
  EXPECT_EQ(answer.get<numbers>(), squares(up_to(50)));
}

// -- faults -----------------------------------------------------------------------------------------

class fault_test : public anywhere {
 protected:
  /// Makes a call, and kills n2 while it holds a part.
  template <class... Ts>
  pending_answer ask_and_kill(const rule& x, Ts... arguments) {
    auto members = workers(3);
    group = make_group(system, members, x);
    pause(members[1]);
    auto answer = ask(group, arguments...);
    ask(group, view_atom_v).get<view>();
    kill(members[1]);
    return answer;
  }

  caf::actor group;
};
INSTANTIATE_TEST_SUITE_P(groups, fault_test, both_hostings);

TEST_P(fault_test, a_lost_member_fails_a_call_that_is_not_idempotent) {
  auto error =
      ask_and_kill(on<sum_atom>().scatter(evenly<numbers>).gather<int>(), sum_atom_v, up_to(6)).error();
  EXPECT_EQ(error, errc::member_lost);
  EXPECT_THAT(describe(error), HasSubstr("n2"));
}

TEST_P(fault_test, a_lost_part_of_an_idempotent_scatter_goes_to_another_member) {
  auto x = on<sum_atom>().scatter(evenly<numbers>).idempotent(no_hedging).gather<int>();
  EXPECT_THAT(ask_and_kill(x, sum_atom_v, up_to(6)).get<numbers>(), ElementsAre(3, 7, 11));
  EXPECT_EQ(stats_of(group, "n2").tasks_reassigned, 1U);
}

TEST_P(fault_test, a_lost_broadcast_goes_only_to_a_member_that_has_not_had_it) {
  auto x = on<number_atom>().to(least_loaded(2)).idempotent(no_hedging).gather<int>();
  EXPECT_THAT(ask_and_kill(x, number_atom_v).get<numbers>(), ElementsAre(1, 3));
}

TEST_P(fault_test, a_lost_broadcast_to_all_has_nowhere_to_go) {
  EXPECT_EQ(ask_and_kill(on<number_atom>().idempotent(), number_atom_v).error(), errc::member_lost);
}

TEST_P(fault_test, a_farm_reassigns_the_tasks_of_a_lost_member) {
  auto x = on<square_atom>().farm<int>().idempotent(no_hedging).gather<int>();
  EXPECT_EQ(ask_and_kill(x, square_atom_v, up_to(500)).get<numbers>(), squares(up_to(500)));
  EXPECT_EQ(stats_of(group, "n2").tasks_reassigned, 2U);
  EXPECT_EQ(stats_of(group, "n1").tasks_done + stats_of(group, "n3").tasks_done, 500U);
}

TEST_P(fault_test, a_straggler_is_hedged_and_its_late_answer_is_dropped) {
  auto members = workers(2);
  group =
      make_group(system, members, on<square_atom>().farm<int>().idempotent().gather<int>(), on<name_atom>());
  pause(members[0]);
  EXPECT_EQ(ask(group, square_atom_v, up_to(20)).get<numbers>(), squares(up_to(20)));
  resume(members[0]);
  ask(group, name_atom_v).get<std::string>();
  EXPECT_EQ(stats_of(group, "n1").tasks_hedged, 2U);
  // The second call gave each one more.
  EXPECT_EQ(stats_of(group, "n1").tasks_done, 1U);
  EXPECT_EQ(stats_of(group, "n2").tasks_done, 21U);
}

TEST_P(fault_test, a_fatal_task_is_given_up_and_a_bad_one_fails_alone) {
  group =
      make_group(system, workers(5), on<square_atom>().farm<int>().idempotent(no_hedging).outcomes<int>());
  auto tasks = up_to(400);
  tasks[100] = fatal_task;
  tasks[200] = bad_task;
  auto all = ask(group, square_atom_v, tasks).get<outcomes>();
  ASSERT_EQ(all.size(), tasks.size());
  EXPECT_EQ(all[100].error, errc::abandoned);
  EXPECT_EQ(all[200].error, caf::sec::invalid_argument);
  for (const auto& x : all) {
    if (tasks[x.index] > 0) {
      EXPECT_EQ(x.value, tasks[x.index] * tasks[x.index]) << describe(x.error);
    }
  }
  await_size(group, 2);
}

TEST_P(fault_test, a_farm_with_no_member_left_reports_every_task) {
  group = make_group(system, workers(1),
                     on<square_atom>().farm<int>({.prefetch = 0}).idempotent().outcomes<int>());
  auto all = ask(group, square_atom_v, numbers{3, fatal_task, 4}).get<outcomes>();
  ASSERT_EQ(all.size(), 3U);
  EXPECT_EQ(all[0].value, 9);
  EXPECT_EQ(all[1].error, errc::member_lost) << "a group above it must see that it may try elsewhere";
  EXPECT_EQ(all[2].error, errc::no_members);
}

TEST_P(fault_test, a_farm_ends_with_its_caller) {
  auto members = workers(1);
  group = make_group(system, members, on<square_atom>().farm<int>().gather<int>());
  pause(members[0]);
  auto answer = ask(group, square_atom_v, up_to(100));
  ask(group, view_atom_v).get<view>();
  end_caller();
  EXPECT_EQ(answer.error(), errc::cancelled);
}

using heartbeat_test = with_workers;

TEST_F(heartbeat_test, a_frozen_node_is_lost_and_a_busy_one_is_not) {
  auto members = workers(3);
  auto group = make_group(system, members, on<spin_atom>().to(named({"n1"})),
                          on<sum_atom>().scatter(evenly<numbers>).idempotent(no_hedging).gather<int>(),
                          on<number_atom>().to(named({"n2"})));
  freeze(*children.pid("n2"));
  auto busy = ask(group, spin_atom_v, 3500);
  auto doomed = ask(group, number_atom_v);
  EXPECT_THAT(ask(group, sum_atom_v, up_to(6)).get<numbers>(), ElementsAre(3, 7, 11));
  EXPECT_EQ(doomed.error(), errc::member_lost);
  EXPECT_FALSE(busy.error());
  EXPECT_THAT(names_in(ask(group, view_atom_v).get<view>()), ElementsAre("n1", "n3"));
  EXPECT_THAT(local.peers(), ElementsAre("n1", "n3"));
}

// -- retained broadcasts ----------------------------------------------------------------------------

class retained_test : public anywhere {
 protected:
  caf::actor loading_group(const std::vector<member>& members) {
    return make_group(system, members,
                      on<load_atom>().over(reliable_multicast).retained().await(answer_from("n1")),
                      on<square_atom>().farm<int>().idempotent(no_hedging).gather<int>(),
                      on<loaded_atom>().gather<bytes>());
  }
};
INSTANTIATE_TEST_SUITE_P(groups, retained_test, both_hostings);

TEST_P(retained_test, a_late_joiner_first_gets_the_newest) {
  auto members = workers(3);
  auto group = loading_group({members[0]});
  auto model = noise(1'500'000);
  ask(group, load_atom_v, noise(50'000));
  ask(group, load_atom_v, model);
  ask(group, join_atom_v, std::vector{members[1], members[2]});
  ask(group, view_atom_v).get<view>();
  auto copies = ask(group, loaded_atom_v).get<std::vector<bytes>>();
  ASSERT_EQ(copies.size(), 3U);
  for (const auto& x : copies) {
    EXPECT_TRUE(x.text() == model.text());
    EXPECT_EQ(x.data().data() == model.data().data(), where == hosting::one_process);
  }
}

TEST_P(retained_test, a_farm_neither_waits_for_a_loading_member_nor_uses_an_older_load) {
  auto members = workers(2);
  auto group = loading_group(members);
  pause(members[1]);
  for (int size : {10'000, 20'000, 30'000, 40'000}) {
    EXPECT_FALSE(ask(group, load_atom_v, noise(size)).error());
    EXPECT_EQ(ask(group, square_atom_v, up_to(50)).get<numbers>(), squares(up_to(50), size));
  }
  resume(members[1]);
  EXPECT_TRUE(eventually([&] {
    EXPECT_EQ(ask(group, square_atom_v, up_to(50)).get<numbers>(), squares(up_to(50), 40'000));
    return stats_of(group, "n2").tasks_done > 0;
  }));
}

TEST_P(retained_test, a_newer_load_waits_for_an_earlier_farm) {
  auto group = loading_group(workers(2));
  std::vector<pending_answer> answers;
  for (int size : up_to(10)) {
    ask(group, load_atom_v, noise(size));
    answers.push_back(ask(group, square_atom_v, up_to(200)));
  }
  for (int size : up_to(10)) EXPECT_EQ(answers[size - 1].get<numbers>(), squares(up_to(200), size));
}

TEST_P(retained_test, a_member_that_failed_to_load_gets_no_work_until_the_next_load) {
  auto group = loading_group(workers(2));
  ask(group, load_atom_v, bytes{"n2"});
  EXPECT_EQ(ask(group, square_atom_v, up_to(200)).get<numbers>(), squares(up_to(200), 2));
  EXPECT_EQ(stats_of(group, "n2").tasks_done, 0U);
  ask(group, load_atom_v, bytes{"other"});
  EXPECT_EQ(ask(group, loaded_atom_v).get<std::vector<bytes>>().size(), 2U);
}

// -- hierarchies ------------------------------------------------------------------------------------

/// The top group has n1 and a subgroup, which is on n2's node and has n2, n3 and n4.
class hierarchy_test : public anywhere {
 protected:
  hierarchy_test() : members(workers(4)) {
    auto host = where == hosting::local_nodes ? "n2" : "local";
    site = *local.spawn(host, "subgroup", caf::make_message(std::vector(members.begin() + 1, members.end())));
    site.name = "site";
    site.is_group = where == hosting::local_nodes;
    top = make_group(system, {members[0], site}, nested_rules());
  }

  std::vector<member> members;
  member site;
  caf::actor top;
};
INSTANTIATE_TEST_SUITE_P(groups, hierarchy_test, both_hostings);

TEST_P(hierarchy_test, weights_and_merges_compose) {
  auto flat =
      make_group(system, {members[0], site}, on<sum_atom>().scatter(by_weight<numbers>).gather<int>());
  EXPECT_THAT(ask(flat, sum_atom_v, numbers(120, 1)).get<numbers>(), ElementsAre(30, 90));
  EXPECT_EQ(ask(top, sum_atom_v, up_to(100)).get<int>(), 5050);
  kill(members[3]);
  await_size(flat, 3);
  EXPECT_THAT(ask(flat, sum_atom_v, numbers(120, 1)).get<numbers>(), ElementsAre(40, 80));
}

TEST_P(hierarchy_test, a_cycle_is_broken) {
  ask(site.handle, join_atom_v, member{.handle = top, .name = "top", .is_group = true}).get<view>();
  auto is_parted = [&] { return !stats_of(top, "site").present || !stats_of(site.handle, "top").present; };
  EXPECT_TRUE(eventually(is_parted));
  EXPECT_EQ(ask(top, sum_atom_v, up_to(100)).get<int>(), 5050);
}

TEST_P(hierarchy_test, chunks_follow_the_width_of_a_member) {
  members[0].width = 5;
  auto group = make_group(
      system, {members[0]},
      on<square_atom>().farm<int>({.max_chunk = 1}).collect({.finish = [](std::span<reply> chunks) {
        return caf::make_message(static_cast<int>(chunks.size()));
      }}));
  EXPECT_EQ(ask(group, square_atom_v, up_to(50)).get<int>(), 10);
}

TEST_P(hierarchy_test, outcomes_name_their_path) {
  auto all = ask(top, number_atom_v).get<outcomes>();
  ASSERT_EQ(all.size(), 4U);
  EXPECT_EQ(all[3].member, "site/n4");
  EXPECT_EQ(all[3].value, 4);
}

TEST_P(hierarchy_test, a_broadcast_crosses_once_and_a_farm_reaches_every_actor) {
  EXPECT_FALSE(ask(top, note_atom_v, 7).error());
  EXPECT_EQ(stats_of(top, "site").tasks_done, 1U);
  for (const auto& x : members) EXPECT_THAT(ask(x.handle, notes_atom_v).get<numbers>(), ElementsAre(7));
  EXPECT_FALSE(ask(top, load_atom_v, noise(100'000)).error());
  EXPECT_EQ(ask(top, square_atom_v, up_to(3000)).get<numbers>(), squares(up_to(3000), 100'000));
  for (const auto* name : {"n2", "n3", "n4"}) EXPECT_GT(stats_of(site.handle, name).tasks_done, 1U);
}

TEST_P(hierarchy_test, work_returns_from_a_subgroup_that_loses_all_its_members) {
  for (int i : {1, 2, 3}) pause(members[i]);
  top = make_group(system, {members[0], site},
                   on<square_atom>().farm<int>().idempotent(no_hedging).gather<int>());
  auto answer = ask(top, square_atom_v, up_to(100));
  EXPECT_TRUE(eventually([&] { return stats_of(top, "n1").tasks_done > 0; }));
  for (int i : {3, 2, 1}) kill(members[i]);
  EXPECT_EQ(answer.get<numbers>(), squares(up_to(100)));
  EXPECT_GT(stats_of(top, "site").tasks_reassigned, 0U);
}

}  // namespace
}  // namespace grp::test
