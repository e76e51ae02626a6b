#pragma once

#include <cstdint>
#include <string>

#include <caf/error.hpp>

namespace grp {

/// Why a group or a node failed. Compare with `error == errc::member_lost`; print with `describe`.
/// An error that a member returned is passed on unchanged.
enum class errc : std::uint8_t {
  /// The group has no rule for the request, or its arguments do not fit the rule.
  bad_request = 1,
  /// A member's answer does not have the type or the length that the collection expects.
  bad_reply,
  /// A user's policy threw an exception or broke its contract.
  bad_policy,
  /// A joining member has no handle or no positive weight, or its name or handle is taken.
  bad_member,
  /// The mapping found no members, or none is left to do the work.
  no_members,
  /// A member left, died or was cut off before it answered, and the work could not go to another.
  member_lost,
  /// The work was given up because the members that it was sent to were lost, one after another.
  abandoned,
  /// The answers cannot satisfy the synchronisation policy.
  unmet,
  /// The rule's deadline passed.
  deadline_passed,
  /// The group already holds `group_options::max_calls` calls.
  overloaded,
  /// The message did not reach the member: best effort was not enough, or a transfer failed.
  dropped,
  /// The call was decided or withdrawn before this member answered.
  cancelled,
  /// The node has no service of that name, or the service did not start.
  no_service,
  /// A node cannot listen, cannot be reached, or refused the link.
  link_failed,
  /// A local node did not start.
  launch_failed,
};

caf::error make_error(errc code, std::string text = {});

/// Whether `error` has that code, whatever its text.
bool operator==(const caf::error& error, errc code);

/// A sentence for the user. Accepts CAF's errors too.
std::string describe(const caf::error& error);

}  // namespace grp
