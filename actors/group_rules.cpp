// How results are merged on their way up to the coordinator.

#include "actors/protocol.hpp"

namespace grp::actors {
namespace {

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
    if (!is_new)
      express::merge(first->second->found, std::exchange(each.found, {}), express::finding_limit{each.limit});
  }
  for (const auto& [model, merged] : first_of_model)
    express::trim(merged->found, express::finding_limit{merged->limit});
}

std::vector<rule> site_rules() {
  const farm_options farming{.admit_joiners = true};
  return {
      on<load_atom>().over(reliable_multicast).retained().await(one),
      on<check_atom, std::vector<file_task>>().farm<file_task>(farming).idempotent().collect(
          {.finish = gather_and_merge}),
      on<check_atom>().farm<model_text>(farming).over(reliable_multicast).idempotent().gather<file_result>()};
}

}  // namespace grp::actors
