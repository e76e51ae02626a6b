#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "groups/call/call.hpp"
#include "grp/groups/group.hpp"

namespace grp::detail {

struct delivery {
  ticket id;
  const member* to = nullptr;
  call_id call{};
  transport route;
  caf::message message;
  bool farmed = false;
};

/// A group without its actor: a state machine that is told what happened and when, and moves the
/// parts of calls to and from the members.
class dispatcher {
 public:
  /// Carries out what the dispatcher decides. No function may call the dispatcher back.
  class delegate {
   public:
    virtual ~delegate() = default;

    /// Messages of one call that are ready at the same moment. Each is due an `on_answer`, and a
    /// reliable multicast an `on_delivered`, unless its member is lost.
    virtual void send(std::span<delivery> batch) = 0;
    /// The answer to that message is no longer needed.
    virtual void withdraw(const member& from, ticket id, const policies& rule) = 0;
    /// That call's multicasts need not be finished.
    virtual void abort_transfers(call_id id) = 0;
    virtual void stream(call_id id, caf::message partial) = 0;
    /// Called exactly once for each request.
    virtual void respond(call_id id, caf::expected<caf::message> result) = 0;
    /// Returns whether multicasts reach the new member by another path than unicasts do.
    virtual bool attach_member(member_id id, const member& joiner) = 0;
    virtual void detach_member(member_id id, const member& former) = 0;
    /// See `roster::announced_view`.
    virtual void announce(const view& current) = 0;
  };

  dispatcher(std::vector<policies> rules, group_options options, delegate& out);

  // -- membership --

  caf::error join(std::vector<member> joiners, time_point now);
  caf::error leave(const std::string& name, time_point now);
  void on_member_lost(member_id id, time_point now);
  void on_subgroup_view(member_id id, const view& inner, time_point now);
  const roster& members() const { return roster_; }

  // -- calls --

  /// The first rule that matches, or null.
  const policies* find_rule(const caf::message& request) const;

  /// Each `id` must be higher than the one before.
  void on_request(call_id id, const policies& rule, caf::message&& request, time_point now);
  void on_cancel(call_id id, time_point now);
  void on_delivered(ticket id, time_point now);
  void on_answer(ticket id, caf::message&& value, caf::error&& error, time_point now);

  // -- time --

  void on_timer(time_point now);

  /// When `on_timer` is due next.
  std::optional<time_point> wakeup() const { return wakeup_; }

 private:
  struct retained_message {
    call_id call{};
    const policies* rule = nullptr;
    transport route;
    caf::message message;
  };

  /// Does all that the last event made possible.
  void advance(time_point now);
  /// Begins the oldest call of the backlog, and says whether it could.
  bool start_next(time_point now);
  void retain(const call& x);
  /// Queues the retained messages for new members.
  void catch_up(std::span<member_state* const> joiners);
  void enqueue(member_state& member, letter x);
  /// Sends the changed members what they have room for: their own queues first, then offered work.
  void pump(time_point now);
  void hand_out(call& x, std::span<member_state* const> members, time_point now);
  /// Lets idle members repeat the parts of stragglers.
  void hedge(call& x, time_point now);
  /// Books a message as sent; `flush` gives it to the delegate. `owner` is null if its call is over.
  void launch(member_state& member, call* owner, const errand& what, const caf::message& message,
              time_point now);
  void flush();
  /// Books a member's answer to a call that is still held.
  void settle(call& x, member_state& member, const errand& answered, caf::message&& value, caf::error&& error,
              time_point now);
  /// Streams, answers and forgets a changed call, as far as its state allows.
  void revisit(call& x, time_point now);
  void cancel_remaining(call& x);

  /// Gives letters that were never sent back to their calls.
  void recall(member_state& member, const std::vector<letter>& unsent);
  /// Books the parts that failed with a member, and offers the others again.
  void apply(call& x, member_state& member, const ledger::loss& loss);
  /// Lets any member with room take the call's waiting parts.
  void offer(call& x);
  void remove(member_state& member);
  void change_view();
  void wake_at(time_point when);
  call* find_call(call_id id);

  std::vector<policies> rules_;
  group_options options_;
  delegate& out_;
  roster roster_;
  std::map<call_id, call> calls_;
  /// Calls that have not begun, oldest first.
  std::deque<call_id> backlog_;
  /// Calls with work for any member that has room, oldest first.
  std::vector<call_id> offering_;
  /// At most one for each rule, oldest first.
  std::vector<retained_message> retained_;
  bool roster_settled_ = true;
  std::optional<time_point> wakeup_;

  // What the last event changed. `advance` leaves these empty.
  std::vector<member_id> changed_members_;
  std::vector<call_id> changed_calls_;
  std::vector<delivery> outgoing_;
};

}  // namespace grp::detail
