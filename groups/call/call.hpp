#pragma once

#include <optional>
#include <vector>

#include <caf/expected.hpp>

#include "groups/call/ledger.hpp"
#include "groups/call/roster.hpp"

namespace grp::detail {

struct assignment {
  member_state* member = nullptr;
  part_id part{};
  std::size_t work = 0;
  /// Owned by the call.
  const caf::message* message = nullptr;
};

/// The eligible members that a rule's mapping picks for a request.
struct choice {
  std::vector<member_state*> chosen;
  std::vector<member_state*> reserves;

  /// Runs policies, and throws what they throw.
  static choice make(const policies& rule, const caf::message& request, const roster& members);
};

/// One request to a group. It applies the rule's policies, and turns what they throw into its result.
class call {
 public:
  call(call_id id, const policies& rule, caf::message request);

  /// Binds the call to the present view, and returns the parts for particular members. A farm has
  /// none: its members take work from `parts()`.
  std::vector<assignment> start(const roster& members, time_point now);

  /// Lets a new member of a farm take part, if the rule allows that.
  void admit(member_state& joiner, const roster& members);

  /// The message for a part that a member took from `parts()`; nothing if a policy failed.
  std::optional<letter> make_letter(ledger::part part, const member_state& taker);

  void record(ledger::part part, const std::string& member, caf::message&& value, caf::error&& error);

  /// Records the parts that failed when `member` was lost.
  void record(const ledger::loss& loss, const std::string& member);

  /// Asks the synchronisation policy again, if anything has changed.
  void review();

  /// Decides the call, unless that has happened. A collection that includes errors still answers.
  void interrupt(caf::error reason);

  /// Makes the answer of a decided call. Call it once.
  caf::expected<caf::message> conclude(const roster& members);

  /// The messages that a streamed call has for its caller, to be taken out.
  std::vector<caf::message>& partials() { return partials_; }

  call_id id() const { return id_; }
  const policies& rule() const { return *rule_; }
  const caf::message& request() const { return request_; }
  transport route() const { return route_; }
  ledger& parts() { return ledger_; }
  bool is_decided() const { return decision_ != decision::wait; }
  bool is_started() const { return started_; }
  bool is_concluded() const { return concluded_; }
  bool is_interrupted() const { return static_cast<bool>(interruption_); }
  std::size_t unsent() const { return queued + ledger_.waiting(); }

  // -- kept by the dispatcher --

  /// Letters that wait in an outbox.
  std::size_t queued = 0;
  /// Letters that were sent and not answered.
  std::size_t flying = 0;
  std::optional<time_point> deadline;
  /// When all work was handed out, and when to look for stragglers next.
  std::optional<time_point> tail_began;
  std::optional<time_point> next_hedge;

 private:
  std::vector<assignment> plan(const roster& members, time_point now);
  void seat(const member_state& member);
  template <class Function>
  void run_policies(Function run);
  void consult();
  caf::error explain_unmet() const;
  caf::message collect(const roster& members);

  call_id id_;
  const policies* rule_;
  caf::message request_;
  transport route_;
  /// What a scatter made of the request; empty otherwise.
  std::vector<caf::message> pieces_;
  ledger ledger_;
  call_progress progress_;
  std::vector<reply> replies_;
  std::vector<caf::message> partials_;
  decision decision_ = decision::wait;
  /// The last reply without an error before the decision.
  std::optional<std::size_t> deciding_;
  caf::error interruption_;
  /// A fault that leaves nothing to collect.
  caf::error fault_;
  bool started_ = false;
  bool consulted_ = false;
  bool concluded_ = false;
};

}  // namespace grp::detail
