#include <csignal>

#include "tests/groups/fixture.hpp"
#include "tests/groups/freeze.hpp"

namespace grp::test {
namespace {

using testing::ElementsAre;

class transport_test : public anywhere {};
INSTANTIATE_TEST_SUITE_P(groups, transport_test, both_hostings);

TEST_P(transport_test, calls_keep_their_order_whatever_carries_them) {
  auto members = workers(3);
  auto by_size = [](const caf::message& x) { return x.size() > 2 ? reliable_multicast : reliable_unicast; };
  auto group = make_group(system, members, on<note_atom>().over(by_size).await(none),
                          on<notes_atom>().gather<numbers>());
  auto large = noise(3'000'000);
  ask(group, note_atom_v, 1);
  ask(group, note_atom_v, 2, large);
  ask(group, note_atom_v, 3, noise(10));
  ask(group, note_atom_v, 4);
  ask(group, note_atom_v, 5, large.slice(0, 50'000));
  ask(group, note_atom_v, 6);
  EXPECT_EQ(ask(group, notes_atom_v).get<std::vector<numbers>>(), std::vector(3, up_to(6)));
}

TEST_P(transport_test, best_effort_skips_a_member_whose_window_is_full) {
  auto members = workers(2);
  for (auto route : {best_effort_unicast, best_effort_multicast}) {
    auto group = make_group(
        system, members, {on<number_atom>().over(route).outcomes<int>(), on<name_atom>().to(named({"n2"}))},
        {.window = 1});
    pause(members[1]);
    ask(group, name_atom_v);
    auto all = ask(group, number_atom_v).get<std::vector<outcome<int>>>();
    EXPECT_EQ(all.at(0).value, 1);
    EXPECT_EQ(all.at(1).error, errc::dropped);
    resume(members[1]);
  }
}

TEST_P(transport_test, a_broadcast_argument_is_serialised_once_or_not_at_all) {
  auto members = workers(3);
  for (auto route : {reliable_unicast, reliable_multicast}) {
    auto group =
        make_group(system, members, on<sum_atom>().scatter(evenly<numbers>).over(route).gather<int>());
    counted::saves = 0;
    EXPECT_THAT(ask(group, sum_atom_v, up_to(3), counted{10}).get<numbers>(), ElementsAre(11, 12, 13));
    EXPECT_EQ(counted::saves, where == hosting::local_nodes ? 1 : 0);
  }
}

TEST_P(transport_test, an_actor_handle_survives_a_multicast) {
  auto members = workers(2);
  auto witness = *local.spawn("local", "worker", caf::make_message("witness", 0));
  auto group = make_group(system, members, on<ask_atom>().over(reliable_multicast).gather<std::string>());
  EXPECT_THAT(ask(group, ask_atom_v, witness.handle, noise(20'000)).get<std::vector<std::string>>(),
              ElementsAre("witness", "witness"));
}

using remote_transport_test = with_workers;

TEST_F(remote_transport_test, a_type_that_cannot_cross_is_an_error_rather_than_a_hang) {
  auto group = make_group(system, workers(1), on<note_atom>());
  EXPECT_EQ(ask(group, note_atom_v, std::vector<float>{1}).error(), errc::bad_request);
  EXPECT_EQ(local.spawn("n1", "worker", caf::make_message(std::vector<float>{1})).error(), errc::bad_request);
  auto remote = *local.spawn("n1", "subgroup", caf::make_message(workers(1)));
  EXPECT_EQ(ask(remote.handle, name_atom_v).error(), errc::bad_request);
}

TEST_F(remote_transport_test, a_best_effort_multicast_is_given_up_while_a_reliable_one_would_wait) {
  auto group = make_group(system, workers(2), on<number_atom>().over(best_effort_multicast).outcomes<int>());
  auto call = [&] { return ask(group, number_atom_v).get<std::vector<outcome<int>>>(); };
  // The first calls open the channel. A pause is then shorter than the silence that closes a link.
  EXPECT_TRUE(eventually([&] {
    for (int i = 0; i < 100; ++i) call();
    freeze(*children.pid("n2"));
    auto all = call();
    ::kill(*children.pid("n2"), SIGCONT);
    return all.at(0).value == 1 && all.at(1).error == errc::dropped;
  }));
  EXPECT_TRUE(eventually([&] { return call().at(1).value == 2; }));
}

TEST_F(remote_transport_test, a_multicast_outlives_a_frozen_and_a_killed_receiver) {
  auto members = workers(3);
  auto group = make_group(system, members, on<ask_atom>().over(reliable_multicast).outcomes<std::string>());
  auto witness = *local.spawn("local", "worker", caf::make_message("witness", 0));
  freeze(*children.pid("n2"));
  auto answer = ask(group, ask_atom_v, witness.handle, noise(4'000'000));
  ask(group, view_atom_v).get<view>();
  kill(members[2]);
  auto all = answer.get<std::vector<outcome<std::string>>>();
  EXPECT_EQ(all.at(0).value, "witness");
  EXPECT_EQ(all.at(1).error, errc::member_lost);
}

TEST_F(remote_transport_test, a_node_that_wakes_late_gets_a_transfer_of_its_own) {
  auto members = workers(2);
  auto group = make_group(system, members, on<load_atom>().over(reliable_multicast).retained().await(one),
                          on<loaded_atom>().gather<bytes>());
  auto model = noise(2'000'000);
  freeze(*children.pid("n2"));
  EXPECT_FALSE(ask(group, load_atom_v, model).error());
  ::kill(*children.pid("n2"), SIGCONT);
  EXPECT_TRUE(ask(group, loaded_atom_v).get<std::vector<bytes>>().back().text() == model.text());
}

TEST_F(remote_transport_test, superseded_payloads_are_released) {
  auto group = make_group(system, workers(2), on<load_atom>().over(reliable_multicast).retained().await(none),
                          on<loaded_atom>().gather<bytes>());
  std::vector<std::weak_ptr<const void>> owners;
  for (int i = 0; i < 8; ++i) {
    auto model = noise(1'100'000 + i);
    owners.push_back(model.owner());
    ask(group, load_atom_v, std::move(model));
  }
  for (const auto& x : ask(group, loaded_atom_v).get<std::vector<bytes>>()) EXPECT_EQ(x.size(), 1'100'007U);
  owners.pop_back();
  EXPECT_TRUE(eventually(
      [&] { return std::all_of(owners.begin(), owners.end(), [](auto& x) { return x.expired(); }); }));
}

}  // namespace
}  // namespace grp::test
