#include "groups/call/roster.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace grp::detail {
namespace {

/// Bounds the statistics that endless churn leaves behind.
constexpr std::size_t max_former_members = 1024;

}  // namespace

caf::error roster::check(std::span<const member> joiners) const {
  auto refuse = [](const member& x, const char* reason) {
    return make_error(errc::bad_member, (x.name.empty() ? "a member" : x.name) + " cannot join: " + reason);
  };
  std::set<std::string_view> names;
  std::set<const void*> handles;
  for (const auto& x : members_) {
    if (x->leaving) continue;
    names.insert(x->info.name);
    handles.insert(x->info.handle.operator->());
  }
  for (const auto& x : joiners) {
    if (!x.handle) return refuse(x, "it has no actor");
    if (!std::isfinite(x.weight) || x.weight <= 0) return refuse(x, "its weight is not a positive number");
    if (x.width == 0) return refuse(x, "its width is zero");
    if (!x.name.empty() && !names.insert(x.name).second) return refuse(x, "its name is taken");
    if (!handles.insert(x.handle.operator->()).second) return refuse(x, "its actor is a member already");
    if (joiners.size() > ticket::max_member - last_id_) return refuse(x, "the group has used up its ids");
  }
  return {};
}

member_state& roster::add(member info) {
  auto id = static_cast<member_id>(++last_id_);
  if (info.name.empty()) info.name = "#" + std::to_string(last_id_);
  auto state = std::make_unique<member_state>(member_state{id, std::move(info), outbox{window_}});
  state->stats.name = state->info.name;
  state->width = state->info.width;
  state->reported = !state->info.is_group;
  return *members_.emplace_back(std::move(state));
}

void roster::remove(member_id id) {
  auto found = position(id);
  former_.push_back((*found)->stats);
  former_.back().present = false;
  if (former_.size() > max_former_members) former_.pop_front();
  members_.erase(found);
}

member_state* roster::find(member_id id) const {
  auto found = position(id);
  return found != members_.end() && (*found)->id == id ? found->get() : nullptr;
}

member_state* roster::find(const std::string& name) const {
  for (const auto& x : members_) {
    if (!x->leaving && x->info.name == name) return x.get();
  }
  return nullptr;
}

bool roster::is_settled() const {
  return std::all_of(members_.begin(), members_.end(),
                     [](const auto& x) { return x->reported || x->leaving; });
}

view roster::current_view() const {
  view result{view_number_, {}, 0, 1};
  for (const auto& x : members_) {
    if (x->leaving) continue;
    result.members.push_back(x->info);
    result.actors += x->width;
    result.depth = std::max(result.depth, x->depth + 1);
  }
  return result;
}

view roster::announced_view() const {
  auto result = current_view();
  if (!is_settled()) result.number = provisional_view;
  return result;
}

std::vector<member_stats> roster::stats() const {
  std::vector<member_stats> result;
  for (const auto& x : members_) {
    result.push_back(x->stats);
    result.back().present = !x->leaving;
  }
  result.insert(result.end(), former_.begin(), former_.end());
  return result;
}

roster::member_list::const_iterator roster::position(member_id id) const {
  return std::lower_bound(members_.begin(), members_.end(), id,
                          [](const auto& x, member_id wanted) { return x->id < wanted; });
}

}  // namespace grp::detail
