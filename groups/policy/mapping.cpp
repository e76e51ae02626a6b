#include "grp/groups/mapping.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace grp {
namespace {

std::vector<std::size_t> positions(const mapping_context& context) {
  std::vector<std::size_t> result(context.candidates.size());
  std::iota(result.begin(), result.end(), 0);
  return result;
}

/// Chooses the first `count` of the ranking, in the order of the view, and holds the rest in reserve.
selection best(std::vector<std::size_t> ranking, std::size_t count) {
  if (count > ranking.size()) return {};
  std::vector<std::size_t> chosen(ranking.begin(), ranking.begin() + count);
  std::sort(chosen.begin(), chosen.end());
  ranking.erase(ranking.begin(), ranking.begin() + count);
  return {std::move(chosen), std::move(ranking)};
}

std::vector<std::size_t> rotated(const mapping_context& context, std::size_t by) {
  auto result = positions(context);
  std::rotate(result.begin(), result.begin() + by % result.size(), result.end());
  return result;
}

template <class Score>
std::vector<std::size_t> lowest_first(std::vector<std::size_t> ranking, Score score) {
  std::stable_sort(ranking.begin(), ranking.end(), [&](auto x, auto y) { return score(x) < score(y); });
  return ranking;
}

/// Rendezvous hashing: the member with the highest score owns the key, in proportion to its weight.
double affinity(std::uint64_t key, const member& x) {
  // SplitMix64's finaliser, because std::hash leaves integers as they are.
  auto hash = key * 0x9e3779b97f4a7c15 + std::hash<std::string>{}(x.name);
  hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
  auto uniform = std::ldexp(static_cast<double>((hash ^ (hash >> 31)) >> 12) + 0.5, -52);
  return -x.weight / std::log(uniform);
}

}  // namespace

mapping everyone() {
  return [](const mapping_context& context) { return selection{positions(context)}; };
}

mapping round_robin() {
  return [turn = std::size_t{0}](const mapping_context& context) mutable {
    return best(rotated(context, turn++), 1);
  };
}

mapping random_member(std::uint64_t seed) {
  return [random = std::mt19937_64{seed}](const mapping_context& context) mutable {
    return best(rotated(context, random()), 1);
  };
}

mapping least_loaded(std::size_t count) {
  return [count, turn = std::size_t{0}](const mapping_context& context) mutable {
    auto load = [&](std::size_t i) { return context.candidates[i].load; };
    return best(lowest_first(rotated(context, std::exchange(turn, turn + count)), load), count);
  };
}

mapping named(std::vector<std::string> names) {
  return [names = std::move(names)](const mapping_context& context) {
    selection result;
    for (const auto& name : names) {
      auto found = std::find_if(context.candidates.begin(), context.candidates.end(),
                                [&](const candidate& x) { return x.info->name == name; });
      if (found == context.candidates.end()) return selection{};
      result.chosen.push_back(found - context.candidates.begin());
    }
    return result;
  };
}

mapping labelled(std::string label, mapping then) {
  return [label = std::move(label), then = std::move(then)](const mapping_context& context) {
    std::vector<candidate> carriers;
    std::vector<std::size_t> origin;
    for (auto i : positions(context)) {
      const auto& labels = context.candidates[i].info->labels;
      if (std::find(labels.begin(), labels.end(), label) == labels.end()) continue;
      carriers.push_back(context.candidates[i]);
      origin.push_back(i);
    }
    if (carriers.empty()) return selection{};
    auto result = then({context.request, context.work, carriers});
    for (auto& i : result.chosen) i = origin.at(i);
    for (auto& i : result.reserves) i = origin.at(i);
    return result;
  };
}

mapping enough_for(std::chrono::nanoseconds time) {
  return [seconds = std::chrono::duration<double>{time}.count()](const mapping_context& context) {
    auto speed = [&](std::size_t i) { return context.candidates[i].speed; };
    auto ranking = lowest_first(positions(context), [&](std::size_t i) { return -speed(i); });
    if (speed(ranking.back()) == 0) return selection{positions(context)};
    std::size_t count = 0;
    double capacity = 0;
    do {
      capacity += speed(ranking[count++]) * seconds;
    } while (count < ranking.size() && capacity < static_cast<double>(context.work));
    return best(std::move(ranking), count);
  };
}

mapping consistent_hash(std::function<std::uint64_t(const caf::message&)> key) {
  return [key = std::move(key)](const mapping_context& context) {
    auto hash = key(context.request);
    auto distance = [&](std::size_t i) { return -affinity(hash, *context.candidates[i].info); };
    return best(lowest_first(positions(context), distance), 1);
  };
}

}  // namespace grp
