// The rule builder, and the untyped halves of the input, synchronisation and collection policies.

#include "grp/groups/rule.hpp"

#include <cmath>
#include <numeric>

#include "groups/policy/failure.hpp"

namespace grp {

// -- input ------------------------------------------------------------------------------------------

std::vector<portion> portions(std::size_t total, weights shares) {
  // Rounding the running sum, not each share, is what loses no remainder.
  auto whole = std::accumulate(shares.begin(), shares.end(), 0.0L);
  std::vector<portion> result;
  result.reserve(shares.size());
  long double sum = 0;
  std::size_t first = 0;
  for (auto share : shares) {
    sum += share;
    auto last = sum >= whole ? total : static_cast<std::size_t>(std::llround(total * sum / whole));
    result.push_back({first, last - first});
    first = last;
  }
  return result;
}

void detail::throw_missing_argument() {
  throw_error(make_error(errc::bad_request, "the request lacks an argument of the type that its rule needs"));
}

void detail::add_splitter(input_policy& policy,
                          std::function<split_argument(const caf::message&, weights)> splitter) {
  if (policy.chunk) policy = {};
  policy.split = [earlier = std::move(policy.split), splitter = std::move(splitter)](
                     const caf::message& request, weights shares) {
    auto [position, pieces] = splitter(request, shares);
    auto parts = earlier ? earlier(request, shares) : std::vector<caf::message>(pieces.size(), request);
    if (parts.size() != pieces.size()) {
      throw_error(make_error(errc::bad_policy, "two arguments were split into different numbers of parts"));
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
      parts[i] = replace_argument(parts[i], position, std::move(pieces[i]));
    }
    return parts;
  };
}

// -- synchronisation --------------------------------------------------------------------------------

namespace {

decision at_least(std::size_t count, const call_progress& progress) {
  if (progress.answered >= count) return decision::met;
  return progress.answered + progress.pending() >= count ? decision::wait : decision::unmet;
}

}  // namespace

decision every_answer(const call_progress& progress) { return at_least(progress.total, progress); }

decision majority(const call_progress& progress) { return at_least(progress.total / 2 + 1, progress); }

synchronisation answers(std::size_t count) {
  return [count](const call_progress& progress) { return at_least(count, progress); };
}

synchronisation answer_from(std::string name) {
  return [name = std::move(name)](const call_progress& progress) {
    if (progress.replies.empty() || progress.replies.back().member != name) return decision::wait;
    return progress.replies.back().error ? decision::unmet : decision::met;
  };
}

// -- collection -------------------------------------------------------------------------------------

caf::error detail::unexpected_reply(const reply& x) {
  auto expected = x.farmed ? "a vector with one result for each of its " + std::to_string(x.count) + " tasks"
                           : "the type that the rule collects";
  return make_error(errc::bad_reply, x.member + " did not answer with " + expected);
}

void detail::throw_error(caf::error error) { throw policy_failure{std::move(error)}; }

// -- rules ------------------------------------------------------------------------------------------

rule::rule(std::function<bool(const caf::message&)> matches) : policies_{.matches = std::move(matches)} {}

template <class Field, class Value>
rule rule::with(Field policies::*field, Value&& value) const {
  auto result = *this;
  result.policies_.*field = std::forward<Value>(value);
  return result;
}

rule rule::to(mapping policy) const { return with(&policies::map, std::move(policy)); }
rule rule::to(all_t) const { return to(everyone()); }
rule rule::to(one_t) const { return to(round_robin()); }

rule rule::broadcast() const { return distribute({}); }
rule rule::distribute(input_policy policy) const { return with(&policies::input, std::move(policy)); }

rule rule::await(synchronisation policy) const { return with(&policies::decide, std::move(policy)); }
rule rule::await(all_t) const { return await(every_answer); }
rule rule::await(one_t) const { return await(answers(1)); }

rule rule::await(none_t) const {
  auto sent = [](const call_progress& x) { return x.unsent == 0 ? decision::met : decision::wait; };
  return await(sent).run_to_completion().collect({.finish = [](std::span<reply>) { return caf::message{}; }});
}

rule rule::within(std::chrono::nanoseconds deadline) const { return with(&policies::deadline, deadline); }
rule rule::run_to_completion() const { return with(&policies::runs_to_completion, true); }
rule rule::cancel_with(caf::message notice) const {
  return with(&policies::cancel_notice, std::move(notice));
}

rule rule::collect(collection_policy policy) const { return with(&policies::collection, std::move(policy)); }

rule rule::over(transport_policy policy) const { return with(&policies::route, std::move(policy)); }

rule rule::over(transport fixed) const {
  return over([fixed](const caf::message&) { return fixed; });
}

rule rule::idempotent(retry_options options) const { return with(&policies::retry, options); }
rule rule::retained() const { return with(&policies::retained, true); }

}  // namespace grp
