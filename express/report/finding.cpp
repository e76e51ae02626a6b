#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>

#include "express/report/finding_sink.hpp"

namespace grp::express {
namespace {

void trim_group(finding_group& group, finding_limit limit) {
  const auto earlier = [](const finding& a, const finding& b) { return a.at < b.at; };
  if (!std::is_sorted(group.listed.begin(), group.listed.end(), earlier))
    std::stable_sort(group.listed.begin(), group.listed.end(), earlier);
  const auto most = static_cast<std::size_t>(limit);
  if (limit != finding_limit::none && group.listed.size() > most) group.listed.resize(most);
}

/// Trimming only at twice the limit keeps its cost for each finding small.
bool overfull(const finding_group& group, finding_limit limit) {
  return limit != finding_limit::none && group.listed.size() / 2 >= static_cast<std::size_t>(limit);
}

auto sort_key(const topic& about) { return std::tie(about.kind, about.rule, about.text, about.defect); }

}  // namespace

std::string_view name_of(severity level) {
  static constexpr std::array names{"error", "warning", "not_evaluated"};
  return names.at(static_cast<std::size_t>(level));
}

std::string_view name_of(finding_kind kind) {
  static constexpr std::array names{"syntax", "header", "entity", "attribute",    "inverse",
                                    "where",  "unique", "global", "not-evaluated"};
  return names.at(static_cast<std::size_t>(kind));
}

void merge(findings& total, findings more, finding_limit limit) {
  for (finding_group& group : more) {
    const auto before = [](const finding_group& a, const topic& b) {
      return sort_key(a.about) < sort_key(b);
    };
    const auto same = std::lower_bound(total.begin(), total.end(), group.about, before);
    if (same == total.end() || sort_key(same->about) != sort_key(group.about)) {
      total.insert(same, std::move(group));
      continue;
    }
    same->count += group.count;
    same->listed.insert(same->listed.end(), std::make_move_iterator(group.listed.begin()),
                        std::make_move_iterator(group.listed.end()));
    if (overfull(*same, limit)) trim_group(*same, limit);
  }
}

void trim(findings& all, finding_limit limit) {
  for (finding_group& group : all) trim_group(group, limit);
}

finding* finding_sink::add(const topic& about, place at) {
  const auto [position, fresh] = positions_.try_emplace(&about, buckets_.size());
  if (fresh) buckets_.emplace_back().group.about = about;
  bucket& into = buckets_[position->second];
  ++into.group.count;
  if (overfull(into.group, limit_)) {
    trim_group(into.group, limit_);
    into.last_listed = into.group.listed.back().at;
  }
  if (at >= into.last_listed) return nullptr;
  finding& added = into.group.listed.emplace_back();
  added.at = at;
  return &added;
}

findings finding_sink::take() {
  findings unordered;
  for (bucket& each : buckets_) unordered.push_back(std::move(each.group));
  buckets_.clear();
  positions_.clear();
  findings result;
  merge(result, std::move(unordered), limit_);
  trim(result, limit_);
  return result;
}

const topic& plain_topic(finding_kind kind) {
  static const auto topics = [] {
    std::array<topic, static_cast<std::size_t>(finding_kind::not_evaluated) + 1> all;
    for (std::size_t i = 0; i < all.size(); ++i) all[i].kind = static_cast<finding_kind>(i);
    return all;
  }();
  return topics.at(static_cast<std::size_t>(kind));
}

}  // namespace grp::express
