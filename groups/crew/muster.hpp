#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "groups/wire/protocol.hpp"
#include "groups/wire/sending.hpp"
#include "grp/groups/crew.hpp"

namespace grp::detail {

/// Knows from the news which nodes and members are present, and makes the members join groups. Thread-safe.
class muster {
 public:
  explicit muster(const std::vector<std::string>& awaited) {
    nodes_.reserve(awaited.size());
    for (const auto& name : awaited) nodes_.push_back({name});
  }

  void hear(const node_news& news) {
    std::scoped_lock lock{mutex_};
    // A gateway of another domain is not listed, but may bring a subgroup.
    for (auto& x : nodes_) {
      if (x.name != news.node) continue;
      bool was_lost = x.state == crew_node::presence::absent && members_.contains(x.name);
      x.state = news.absence.empty() ? crew_node::presence::present : crew_node::presence::absent;
      // The cause of a loss tells more than the failures to link again.
      if (!news.absence.empty() && !was_lost) x.absence = news.absence;
    }
    if (news.absence.empty() || members_.contains(news.node)) members_[news.node] = news.members;
    for (const auto& group : groups_) join(group, news.members);
    changed_.notify_all();
  }

  bool wait(std::chrono::milliseconds patience) const {
    auto is_awaited = [](const crew_node& x) { return x.state == crew_node::presence::awaited; };
    std::unique_lock lock{mutex_};
    return changed_.wait_for(lock, patience,
                             [&] { return std::none_of(nodes_.begin(), nodes_.end(), is_awaited); });
  }

  void supply(const caf::actor& group) {
    std::scoped_lock lock{mutex_};
    groups_.push_back(group.address());
    join(groups_.back(), present());
  }

  std::vector<member> members() const {
    std::scoped_lock lock{mutex_};
    return present();
  }

  std::vector<crew_node> nodes() const {
    std::scoped_lock lock{mutex_};
    return nodes_;
  }

 private:
  static void join(const caf::actor_addr& group, const std::vector<member>& joiners) {
    if (!joiners.empty()) post({}, group, join_atom_v, joiners);
  }

  std::vector<member> present() const {
    std::vector<member> all;
    for (const auto& entry : members_) all.insert(all.end(), entry.second.begin(), entry.second.end());
    return all;
  }

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::vector<crew_node> nodes_;
  /// Has an entry for each node that was ever present.
  std::map<std::string, std::vector<member>> members_;
  std::vector<caf::actor_addr> groups_;
};

/// How many members a node with that many threads has, given `crew_options::members_per_node`.
inline std::uint32_t member_count(std::uint32_t wanted, unsigned threads) {
  return wanted == 0 ? threads : wanted;
}

/// Labels a node's members, and shares its threads among them.
inline void describe_members(std::vector<member>& all, const node_entry& host, unsigned threads) {
  for (auto& x : all) {
    for (const auto& label : {host.site, host.domain}) {
      if (!label.empty()) x.labels.push_back(label);
    }
    x.width = all.size() == 1 ? threads : 1;
    x.weight = x.width;
  }
}

}  // namespace grp::detail
