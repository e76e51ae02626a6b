#include "multicast/protocol/tree.hpp"

#include <algorithm>

namespace grp::multicast::detail {

std::vector<member_id> tree::remove(member_id member) {
  auto changed = children(member);
  changed.push_back(parent(member));
  const auto gap = members_.begin() + (position(member) - 1);
  if (fan_out_ == 1) {
    members_.erase(gap);
  } else {
    for (const auto moved : {members_.back(), parent(members_.back())})
      if (std::find(changed.begin(), changed.end(), moved) == changed.end()) changed.push_back(moved);
    *gap = members_.back();
    members_.pop_back();
  }
  std::erase_if(changed, [&](member_id one) { return one == member || one == member_id::sender; });
  return changed;
}

member_id tree::parent(member_id member) const {
  const auto above = (position(member) - 1) / fan_out_;
  return above == 0 ? member_id::sender : members_[above - 1];
}

std::vector<member_id> tree::children(member_id member) const {
  const auto first = std::min(position(member) * fan_out_, members_.size());
  return {members_.begin() + first, members_.begin() + std::min(first + fan_out_, members_.size())};
}

std::size_t tree::position(member_id member) const {
  if (member == member_id::sender) return 0;
  return std::find(members_.begin(), members_.end(), member) - members_.begin() + 1;
}

}  // namespace grp::multicast::detail
