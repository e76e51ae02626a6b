// How work goes down to the validators, and how their results are merged on the way up.

#include "actors/protocol.hpp"

namespace grp::actors {
namespace {

constexpr farm_options farming{.admit_joiners = true};

rule loading() { return on<load_atom>().over(reliable_multicast).retained(); }

rule checking_parts() {
  return on<check_atom, std::vector<file_task>>().farm<file_task>(farming).idempotent();
}

/// A multicast to one member is compressed, and is not sent at all if its node has it cached.
rule checking_files() {
  return on<check_atom>().farm<model_text>(farming).over(reliable_multicast).idempotent();
}

caf::message gather_and_merge(std::span<reply> replies) {
  caf::message all = on<>().gather<file_result>().get().collection.finish(replies);
  merge_results(all.get_mutable_as<std::vector<file_result>>(0));
  return all;
}

}  // namespace

void merge_results(std::vector<file_result>& results) {
  std::map<std::uint32_t, file_result*> first_of_model;
  for (file_result& each : results) {
    if (!each.failure.empty()) continue;
    const auto [first, is_new] = first_of_model.try_emplace(each.model, &each);
    if (!is_new) express::merge(first->second->found, std::exchange(each.found, {}), each.limit);
  }
  for (const auto& [model, merged] : first_of_model) express::trim(merged->found, merged->limit);
}

std::vector<rule> coordinator_rules() {
  return {loading().await(answer_from(local_name)), checking_parts().stream<file_result>(),
          checking_files().stream<file_result>()};
}

std::vector<rule> site_rules() {
  return {loading().await(one), checking_parts().collect({.finish = gather_and_merge}),
          checking_files().gather<file_result>()};
}

}  // namespace grp::actors
