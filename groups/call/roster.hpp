#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "groups/call/outbox.hpp"

namespace grp::detail {

/// The number of a view in which some subgroup's weight is still unknown. It tells a parent only the
/// depth, so that groups which contain each other are parted even while they wait for each other.
inline constexpr std::uint64_t provisional_view = 0;

struct member_state {
  member_id id{};
  member info;
  outbox box;
  member_stats stats = {};
  /// `member::width`, or the sum of those that a subgroup last reported.
  std::size_t width = 1;
  /// The levels of groups behind it.
  std::uint32_t depth = 0;
  /// False for a subgroup until its first view arrives.
  bool reported = true;
  /// Whether a multicast reaches it by another path than a unicast does.
  bool relayed = false;
  /// Out of the view, and kept only for the answers that it owes.
  bool leaving = false;

  transport route_for(transport wanted) const { return {wanted.multicast && relayed, wanted.reliable}; }

  /// Whether it may get a message of that rule.
  bool is_eligible(const policies& rule) const {
    return !leaving && (rule.retained || (width > 0 && !box.is_stale()));
  }
};

/// A group's members and the number of its view.
class roster {
 public:
  using member_list = std::vector<std::unique_ptr<member_state>>;

  explicit roster(std::size_t window) : window_(window) {}

  /// Why these members cannot join, if they cannot.
  caf::error check(std::span<const member> joiners) const;

  member_state& add(member info);

  /// Forgets all but its statistics.
  void remove(member_id id);

  void next_view() { ++view_number_; }

  member_state* find(member_id id) const;

  /// Ignores members that are leaving.
  member_state* find(const std::string& name) const;

  /// In the order of joining.
  const member_list& members() const { return members_; }

  /// Whether the weight of every subgroup is known.
  bool is_settled() const;

  view current_view() const;

  /// The current view, which is provisional until the roster is settled.
  view announced_view() const;

  std::vector<member_stats> stats() const;

 private:
  member_list::const_iterator position(member_id id) const;

  std::size_t window_;
  member_list members_;
  std::deque<member_stats> former_;
  std::uint32_t last_id_ = 0;
  std::uint64_t view_number_ = 0;
};

}  // namespace grp::detail
