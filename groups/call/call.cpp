#include "groups/call/call.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "groups/policy/failure.hpp"

namespace grp::detail {
namespace {

std::size_t work_in(const policies& rule, const caf::message& x) {
  return rule.input.measure ? rule.input.measure(x) : 1;
}

ledger::settings settings_for(const policies& rule, std::size_t size) {
  ledger::settings result{.size = size};
  if (rule.is_farm()) {
    result.farm = true;
    result.prefetch = rule.input.farming.prefetch;
    result.max_chunk = std::max<std::size_t>(rule.input.farming.max_chunk, 1);
    result.chunk_time = rule.input.farming.chunk_time;
  }
  result.broadcast = rule.is_broadcast();
  if (rule.retry && !rule.retained) {
    result.attempts = std::max(rule.retry->attempts, 1U);
    result.patience = rule.retry->patience;
  }
  return result;
}

caf::error explain(ledger::cause why, const std::string& member) {
  switch (why) {
    case ledger::cause::member_lost:
      return make_error(errc::member_lost, member + " was lost before it answered");
    case ledger::cause::abandoned:
      return make_error(errc::abandoned, "given up: every member that it was sent to was lost");
    case ledger::cause::no_members: break;
  }
  return make_error(errc::no_members, "no member is left to do the work");
}

}  // namespace

choice choice::make(const policies& rule, const caf::message& request, const roster& members) {
  std::vector<member_state*> eligible;
  std::vector<candidate> candidates;
  eligible.reserve(members.members().size());
  candidates.reserve(members.members().size());
  for (const auto& x : members.members()) {
    if (!x->is_eligible(rule)) continue;
    auto pace = x->box.pace(rule).count();
    eligible.push_back(x.get());
    candidates.push_back({&x->info, x->box.load(), pace > 0 ? 1 / pace : 0});
  }
  if (candidates.empty()) return {};

  auto resolve = [&](const std::vector<std::size_t>& positions) {
    std::vector<member_state*> result;
    result.reserve(positions.size());
    for (auto i : positions) {
      if (i >= eligible.size() || eligible[i] == nullptr) {
        throw_error(
            make_error(errc::bad_policy, "the mapping chose a member twice, or one that does not exist"));
      }
      result.push_back(std::exchange(eligible[i], nullptr));
    }
    return result;
  };
  auto picked = rule.map({request, work_in(rule, request), candidates});
  return {resolve(picked.chosen), resolve(picked.reserves)};
}

template <class Function>
void call::run_policies(Function run) {
  auto error = guard_policies(run);
  if (!error || fault_) return;
  fault_ = std::move(*error);
  interruption_ = fault_;
  decision_ = decision::unmet;
}

call::call(call_id id, const policies& rule, caf::message request)
    : id_(id), rule_(&rule), request_(std::move(request)) {}

std::vector<assignment> call::start(const roster& members, time_point now) {
  started_ = true;
  std::vector<assignment> result;
  run_policies([&] { result = plan(members, now); });
  return result;
}

std::vector<assignment> call::plan(const roster& members, time_point now) {
  const auto& input = rule_->input;
  if (rule_->route) route_ = rule_->route(request_);
  auto [chosen, reserves] = choice::make(*rule_, request_, members);
  if (chosen.empty()) {
    throw_error(make_error(errc::no_members, fmt::format("the mapping found no suitable members in view {}",
                                                         members.current_view().number)));
  }
  if (rule_->is_farm()) {
    progress_.total = work_in(*rule_, request_);
    ledger_ = ledger{settings_for(*rule_, progress_.total)};
    for (auto* x : chosen) seat(*x);
    return {};
  }

  if (input.split) {
    std::vector<double> shares;
    shares.reserve(chosen.size());
    for (auto* x : chosen) shares.push_back(x->info.weight);
    pieces_ = input.split(request_, shares);
    if (pieces_.size() > chosen.size()) {
      throw_error(
          make_error(errc::bad_policy, "the request was split into more parts than there are members"));
    }
  }
  progress_.total = input.split ? pieces_.size() : chosen.size();
  ledger_ = ledger{settings_for(*rule_, progress_.total)};
  replies_.reserve(progress_.total);
  for (auto* x : chosen) seat(*x);
  if (rule_->retry) {
    for (auto* x : reserves) seat(*x);
  }
  std::vector<assignment> result;
  result.reserve(progress_.total);
  for (std::size_t i = 0; i < progress_.total; ++i) {
    const auto& message = input.split ? pieces_[i] : request_;
    auto work = work_in(*rule_, message);
    auto part = ledger_.assign(chosen[i]->id, work, now);
    result.push_back({chosen[i], part.id, work, &message});
  }
  return result;
}

void call::admit(member_state& joiner, const roster& members) {
  if (!started_ || !rule_->is_farm() || !rule_->input.farming.admit_joiners) return;
  if (ledger_.is_seated(joiner.id)) return;
  run_policies([&] {
    auto chosen = choice::make(*rule_, request_, members).chosen;
    if (std::find(chosen.begin(), chosen.end(), &joiner) != chosen.end()) seat(joiner);
  });
}

std::optional<letter> call::make_letter(ledger::part part, const member_state& taker) {
  std::optional<letter> result;
  run_policies([&] {
    auto message = rule_->is_farm()  ? rule_->input.chunk(request_, {part.first, part.count})
                   : pieces_.empty() ? request_
                                     : pieces_[part.first];
    result = letter{
        {id_, part.id, rule_, taker.route_for({route_.multicast, true}), work_in(*rule_, message)}, message};
  });
  return result;
}

void call::record(ledger::part part, const std::string& member, caf::message&& value, caf::error&& error) {
  if (concluded_) return;
  (error ? progress_.failed : progress_.answered) += part.count;
  if (!error && decision_ == decision::wait) deciding_ = replies_.size();
  auto& added = replies_.emplace_back();
  added.first = part.first;
  added.count = part.count;
  added.farmed = rule_->is_farm();
  added.member = member;
  added.value.swap(value);
  if (error) added.error = std::move(error);
  consult();
  if (rule_->collection.partial) {
    run_policies([&] { partials_.push_back(rule_->collection.partial(added)); });
    added.value = {};
  }
}

void call::record(const ledger::loss& loss, const std::string& member) {
  for (const auto& [part, why] : loss.failures) {
    record(part, why == ledger::cause::no_members ? std::string{} : member, {}, explain(why, member));
  }
}

void call::review() {
  if (started_ && (!consulted_ || progress_.unsent != unsent())) consult();
}

void call::consult() {
  if (is_decided()) return;
  consulted_ = true;
  progress_.unsent = unsent();
  progress_.replies = replies_;
  run_policies([&] {
    auto verdict = rule_->decide(progress_);
    if (verdict == decision::met) {
      decision_ = verdict;
    } else if (progress_.pending() == 0 ||
               (verdict == decision::unmet && !rule_->collection.includes_errors)) {
      decision_ = decision::unmet;
    }
  });
}

void call::interrupt(caf::error reason) {
  if (interruption_) return;
  interruption_ = std::move(reason);
  if (decision_ != decision::wait) return;
  decision_ = decision::unmet;
  if (!started_ || !rule_->collection.includes_errors) fault_ = interruption_;
}

caf::expected<caf::message> call::conclude(const roster& members) {
  caf::message result;
  if (!fault_ && decision_ == decision::unmet && !rule_->collection.includes_errors) fault_ = explain_unmet();
  if (!fault_) run_policies([&] { result = collect(members); });
  concluded_ = true;
  replies_ = {};
  if (fault_) return fault_;
  return result;
}

void call::seat(const member_state& member) {
  ledger_.seat(member.id, std::max<std::size_t>(member.width, 1), member.box.pace(*rule_));
}

caf::error call::explain_unmet() const {
  auto cause = std::find_if(replies_.rbegin(), replies_.rend(), [](const reply& x) { return !!x.error; });
  if (cause != replies_.rend()) return cause->error;
  return make_error(errc::unmet, fmt::format("the synchronisation policy cannot be met: {} of {} answered",
                                             progress_.answered, progress_.total));
}

caf::message call::collect(const roster& members) {
  const auto& policy = rule_->collection;
  if (policy.includes_errors && progress_.pending() > 0) {
    auto reason = interruption_ ? interruption_ : make_error(errc::cancelled, "the call was decided first");
    // On a copy, because a call that runs to completion still has parts to send.
    for (const auto& [part, holder] : ledger{ledger_}.close()) {
      auto* member = holder ? members.find(*holder) : nullptr;
      record(part, member != nullptr ? member->info.name : std::string{}, {}, caf::error{reason});
    }
  }
  if (!policy.finish) return deciding_ ? std::move(replies_[*deciding_].value) : caf::message{};
  if (!policy.includes_errors) std::erase_if(replies_, [](const reply& x) { return !!x.error; });
  auto by_part = [](const reply& x, const reply& y) { return x.first < y.first; };
  if (!std::is_sorted(replies_.begin(), replies_.end(), by_part)) {
    std::sort(replies_.begin(), replies_.end(), by_part);
  }
  return policy.finish(replies_);
}

}  // namespace grp::detail
