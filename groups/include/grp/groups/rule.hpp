#pragma once

#include <chrono>
#include <optional>
#include <utility>

#include <caf/message.hpp>

#include "grp/groups/collection.hpp"
#include "grp/groups/input.hpp"
#include "grp/groups/mapping.hpp"
#include "grp/groups/synchronisation.hpp"

namespace grp {

// -- transport policies -----------------------------------------------------------------------------

struct transport {
  /// Sends what several members on other nodes share through the network once, not once a member.
  bool multicast = false;
  /// If false, a message is dropped rather than queued for a busy member or repaired.
  bool reliable = true;
};

inline constexpr transport reliable_unicast{false, true};
inline constexpr transport best_effort_unicast{false, false};
inline constexpr transport reliable_multicast{true, true};
inline constexpr transport best_effort_multicast{true, false};

/// May choose by the request, for example by its size.
using transport_policy = std::function<transport(const caf::message& request)>;

// -- rules ------------------------------------------------------------------------------------------

inline constexpr struct all_t {
} all;
inline constexpr struct one_t {
} one;
inline constexpr struct none_t {
} none;

struct retry_options {
  /// Work is given up when this many members were lost while they held it.
  unsigned attempts = 3;
  /// Whether an idle member repeats a straggler's work once nothing else is left.
  bool hedge = true;
  /// A hedge must be expected to save at least this much.
  std::chrono::nanoseconds patience = std::chrono::milliseconds{4};
};

/// What a group does with one type of message. Build it with `on`.
struct policies {
  std::function<bool(const caf::message&)> matches = {};
  mapping map = everyone();
  input_policy input = {};
  synchronisation decide = every_answer;
  collection_policy collection = {};
  transport_policy route = {};
  std::optional<std::chrono::nanoseconds> deadline = {};
  std::optional<retry_options> retry = {};
  caf::message cancel_notice = {};
  bool retained = false;
  bool runs_to_completion = false;

  bool is_farm() const { return static_cast<bool>(input.chunk); }
  bool is_broadcast() const { return !input.chunk && !input.split; }
};

/// Builds the policies for one type of message. Each function replaces a default and returns a copy.
class rule {
 public:
  explicit rule(std::function<bool(const caf::message&)> matches);

  const policies& get() const noexcept { return policies_; }

  // -- mapping: all members by default --

  rule to(mapping policy) const;
  rule to(all_t) const;
  rule to(one_t) const;

  // -- input: broadcast by default --

  rule broadcast() const;

  /// Splits one argument with `std::vector<T>(const T&, grp::weights)`: the first of type `T`, or
  /// the one at `position`, where the leading atom is 0. Repeat it for further arguments. The other
  /// arguments are broadcast.
  template <class Splitter>
  rule scatter(Splitter splitter, std::optional<std::size_t> position = {}) const {
    auto input = policies_.input;
    detail::add_scatter(input, std::move(splitter), position);
    return distribute(std::move(input));
  }

  /// Hands out the request's `std::vector<Task>` in chunks, on demand. A member gets the request with
  /// a shorter vector, and answers with a vector that holds one result for each task.
  template <class Task>
  rule farm(farm_options options = {}) const {
    return distribute(detail::make_farm<Task>(options));
  }

  rule distribute(input_policy policy) const;

  // -- synchronisation: all answers by default --

  rule await(synchronisation policy) const;
  rule await(all_t) const;
  rule await(one_t) const;

  /// Answers with an empty message once every part is sent, which a full window delays.
  rule await(none_t) const;

  /// Ends the call when this much time has passed since the group received it.
  rule within(std::chrono::nanoseconds deadline) const;

  /// Sends the remaining parts even after the call is decided, as a replicated write needs.
  rule run_to_completion() const;

  /// Sends `notice`, ahead of their other mail, to the members still at work when the call is decided.
  rule cancel_with(caf::message notice) const;

  // -- collection: the deciding reply by default --

  /// Answers with `std::vector<T>` in the order of the parts. A member may answer with `T` or, as a
  /// farm's worker and a subgroup do, with `std::vector<T>`.
  template <class T>
  rule gather() const {
    return collect({.finish = detail::gather<T>});
  }

  /// Answers with the result of `T(std::vector<T>)`, or of folding with `T(T, T)`, in that order.
  template <class Merger>
  rule merge(Merger merger) const {
    return collect(detail::make_merge(std::move(merger)));
  }

  /// Answers with `std::vector<outcome<T>>`, whatever fails and even if the deadline passes.
  template <class T>
  rule outcomes() const {
    return collect({.finish = detail::gather_outcomes<T>, .includes_errors = true});
  }

  /// Sends `(partial_atom, std::vector<outcome<T>>)` to the caller as results come, each outcome
  /// exactly once, and then answers with an empty message.
  template <class T>
  rule stream() const {
    return collect({.partial = detail::stream_outcomes<T>, .includes_errors = true});
  }

  rule collect(collection_policy policy) const;

  // -- transport: reliable unicast by default --

  rule over(transport fixed) const;
  rule over(transport_policy policy) const;

  // -- faults and state --

  /// Declares that work may run twice, so that a lost or slow member's work can go to another.
  rule idempotent(retry_options options = {}) const;

  /// Keeps the newest broadcast, and gives it to each member that joins later. It begins when all
  /// earlier calls are over. A member gets no later farm or unicast work until it has answered this
  /// without an error, and may skip it if a newer one arrives first.
  rule retained() const;

 private:
  template <class Field, class Value>
  rule with(Field policies::*field, Value&& value) const;

  policies policies_;
};

/// A rule for messages that begin with arguments of these types, usually one atom.
template <class... Leading>
rule on() {
  return rule{[](const caf::message& x) {
    [[maybe_unused]] std::size_t i = 0;
    return x.size() >= sizeof...(Leading) && (x.match_element<Leading>(i++) && ...);
  }};
}

}  // namespace grp
