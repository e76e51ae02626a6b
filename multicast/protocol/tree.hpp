#pragma once

#include <vector>

#include "multicast/wire/types.hpp"

namespace grp::multicast::detail {

/// The members of a lane as a complete tree under the sender. With a fan-out of one it is a chain.
class tree {
 public:
  explicit tree(std::size_t fan_out) : fan_out_(fan_out) {}

  const std::vector<member_id>& members() const { return members_; }

  /// Adds a leaf.
  void add(member_id member) { members_.push_back(member); }

  /// Closes the gap: a chain is spliced, and in a tree the last leaf moves in. Returns the receivers
  /// whose parent or children have changed.
  std::vector<member_id> remove(member_id member);

  member_id parent(member_id member) const;

  /// Also of the sender.
  std::vector<member_id> children(member_id member) const;

 private:
  /// The sender is at 0, and `members_[i]` at i + 1.
  std::size_t position(member_id member) const;

  std::size_t fan_out_;
  std::vector<member_id> members_;
};

}  // namespace grp::multicast::detail
