// The CAF shell around the dispatcher.

#include <map>
#include <stdexcept>
#include <unordered_map>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>

#include "groups/call/dispatcher.hpp"
#include "groups/policy/failure.hpp"
#include "groups/wire/portable.hpp"
#include "groups/wire/protocol.hpp"
#include "groups/wire/sending.hpp"
#include "groups/wire/splice.hpp"

namespace grp::detail {
namespace {

/// No member has the id 0, so these tickets are free for the timer.
constexpr member_id timer_member{0};

/// A quick test that spares each call the comparison with every control message.
bool is_control_message(const caf::message& x) {
  if (x.empty() || x.type_nr(0) != caf::type_nr<caf::atom_value>::value) return x.match_elements<view>();
  constexpr std::array atoms{
      delivered_atom::get_value(), withdraw_atom::get_value(),    join_atom::get_value(),
      leave_atom::get_value(),     view_atom::get_value(),        stats_atom::get_value(),
      subscribe_atom::get_value(), unsubscribe_atom::get_value(), parent_atom::get_value()};
  return std::find(atoms.begin(), atoms.end(), x.get_as<caf::atom_value>(0)) != atoms.end();
}

class group_actor final : public caf::event_based_actor, private dispatcher::delegate {
 public:
  group_actor(caf::actor_config& config, std::vector<member> members, std::vector<policies> rules,
              group_options options)
      : event_based_actor(config),
        founders_(std::move(members)),
        dispatcher_(std::in_place, std::move(rules), options, as_delegate()) {}

  const char* name() const override { return "grp.group"; }

  using event_based_actor::enqueue;

  /// CAF drops a response that has no handler of its own. Marked as answered instead, it reaches the
  /// default handler with its id intact.
  void enqueue(caf::mailbox_element_ptr element, caf::execution_unit* context) override {
    if (element->mid.is_response()) {
      element->mid = caf::make_message_id(element->mid.request_id().integer_value());
      element->mid.mark_as_answered();
    }
    event_based_actor::enqueue(std::move(element), context);
  }

  caf::behavior make_behavior() override {
    set_default_handler([this](scheduled_actor*, caf::message_view& x) -> caf::result<caf::message> {
      on_message(x.move_content_to_message());
      return caf::delegated<caf::message>{};
    });
    set_error_handler([this](scheduled_actor*, caf::error& x) {
      if (current_element_->mid.is_answered()) on_answer({}, std::move(x));
    });
    set_down_handler([this](scheduled_actor*, caf::down_msg& x) { on_down(x.source); });
    if (auto agent = system().registry().get(agent_name)) {
      node_agent_ = agent->address();
      watch(node_agent_);
    }
    join(std::move(founders_));
    // An actor without a behaviour ends. All messages go to the default handler, which is the only
    // one that can tell a member's answer from a request of the same type.
    return {[](caf::timeout_msg&) {}};
  }

  void on_exit() override {
    for (auto& entry : std::exchange(callers_, {})) {
      if (!entry.second.promise.async())
        entry.second.promise.deliver(make_error(errc::cancelled, "the group ended"));
    }
    dispatcher_.reset();
    relay_ = nullptr;
  }

 private:
  struct caller {
    caf::response_promise promise;
    bool watched = false;
  };

  dispatcher::delegate& as_delegate() { return *this; }

  // -- incoming messages --

  void on_message(caf::message&& x) {
    if (current_element_->mid.is_answered()) return on_answer(std::move(x), {});
    if (!on_control_message(x)) on_request(std::move(x));
    update_timer();
  }

  void on_answer(caf::message&& value, caf::error&& error) {
    auto id = ticket::from(current_element_->mid.request_id().integer_value());
    if (id.member != timer_member) {
      dispatcher_->on_answer(id, std::move(value), std::move(error), now());
    } else if (id.serial == timer_serial_) {
      timer_due_.reset();
      dispatcher_->on_timer(now());
    }
    update_timer();
  }

  void on_request(caf::message request) {
    auto id = static_cast<call_id>(++last_call_);
    const policies* rule = nullptr;
    auto fault = guard_policies([&] { rule = dispatcher_->find_rule(request); });
    // A farm may run for hours, so it ends with its caller. Shorter calls are not worth a monitor.
    bool watched = rule != nullptr && rule->is_farm() && current_sender() && !rule->runs_to_completion;
    if (watched) watch(current_sender()->address());
    callers_.emplace(id, caller{make_response_promise(), watched});
    if (fault) return respond(id, std::move(*fault));
    if (rule == nullptr)
      return respond(id, make_error(errc::bad_request, "no rule of the group matches the request"));
    dispatcher_->on_request(id, *rule, std::move(request), now());
  }

  bool on_control_message(const caf::message& x) {
    if (!is_control_message(x)) return false;
    auto sender = current_sender() ? current_sender()->address() : caf::actor_addr{};
    if (x.match_elements<view>()) {
      auto [first, last] = member_ids_.equal_range(sender);
      if (first != last) dispatcher_->on_subgroup_view(std::prev(last)->second, x.get_as<view>(0), now());
    } else if (x.match_elements<delivered_atom, std::uint64_t>()) {
      dispatcher_->on_delivered(ticket::from(x.get_as<std::uint64_t>(1)), now());
    } else if (x.match_elements<withdraw_atom, std::uint64_t>()) {
      cancel_calls(sender, x.get_as<std::uint64_t>(1));
    } else if (x.match_elements<join_atom, member>()) {
      answer_with_view(join({x.get_as<member>(1)}));
    } else if (x.match_elements<join_atom, std::vector<member>>()) {
      answer_with_view(join(x.get_as<std::vector<member>>(1)));
    } else if (x.match_elements<leave_atom, std::string>()) {
      answer_with_view(dispatcher_->leave(x.get_as<std::string>(1), now()));
    } else if (x.match_elements<view_atom>()) {
      make_response_promise().deliver(dispatcher_->members().current_view());
    } else if (x.match_elements<stats_atom>()) {
      make_response_promise().deliver(dispatcher_->members().stats());
    } else if (x.match_elements<subscribe_atom>() || x.match_elements<parent_atom>()) {
      subscribe(sender, x.match_elements<parent_atom>());
    } else if (x.match_elements<unsubscribe_atom>()) {
      if (subscribers_.erase(sender) > 0) unwatch(sender);
      acknowledge();
    } else {
      return false;
    }
    return true;
  }

  void on_down(const caf::actor_addr& source) {
    if (source == node_agent_) return quit();
    subscribers_.erase(source);
    cancel_calls(source, {});
    for (auto found = member_ids_.find(source); found != member_ids_.end();
         found = member_ids_.find(source)) {
      dispatcher_->on_member_lost(found->second, now());
    }
    watched_.erase(source);
    update_timer();
  }

  caf::error join(std::vector<member> joiners) {
    for (auto& x : joiners) {
      if (x.handle && x.handle == this) return make_error(errc::bad_member, "a group cannot join itself");
      if (x.handle)
        x.is_group |= dynamic_cast<group_actor*>(caf::actor_cast<abstract_actor*>(x.handle)) != nullptr;
    }
    return dispatcher_->join(std::move(joiners), now());
  }

  void answer_with_view(caf::error error) {
    if (error) return make_response_promise().deliver(std::move(error));
    if (current_element_->mid.is_request())
      make_response_promise().deliver(dispatcher_->members().current_view());
  }

  void acknowledge() {
    if (current_element_->mid.is_request()) make_response_promise().deliver(caf::message{});
  }

  void subscribe(const caf::actor_addr& subscriber, bool is_parent) {
    acknowledge();
    if (!subscriber) return;
    if (subscribers_.emplace(subscriber, is_parent).second) watch(subscriber);
    show(dispatcher_->members().announced_view(), subscriber, is_parent);
  }

  void show(view current, const caf::actor_addr& subscriber, bool is_parent) {
    if (!is_parent && current.number == provisional_view) return;
    // A handle would make the parent's node keep a route to the member's, and watch it.
    if (is_parent) {
      for (auto& x : current.members) x.handle = nullptr;
    }
    post(address(), subscriber, std::move(current));
  }

  /// Cancels one call of that sender, or all that end with it.
  void cancel_calls(const caf::actor_addr& sender, std::optional<std::uint64_t> request) {
    std::vector<call_id> ids;
    for (const auto& [id, x] : callers_) {
      if (!x.promise.source() || x.promise.source()->address() != sender) continue;
      if (request ? x.promise.id().request_id().integer_value() == *request : x.watched) ids.push_back(id);
    }
    for (auto id : ids) dispatcher_->on_cancel(id, now());
  }

  // -- dispatcher::delegate --

  void send(std::span<delivery> batch) override {
    auto is_local = [this](const delivery& x) { return x.to->handle.node() == node(); };
    auto local = remote_members_ == 0
                     ? batch.begin()
                     : std::stable_partition(batch.begin(), batch.end(), std::not_fn(is_local));
    if (local != batch.begin()) send_remote({batch.begin(), local});
    for (auto& x : std::span{local, batch.end()}) send_directly(x);
  }

  void send_remote(std::span<delivery> batch) {
    shipment cargo{caf::actor_cast<caf::actor>(this), batch.front().call};
    std::vector<delivery*> direct;
    std::vector<caf::message*> messages;
    for (auto& x : batch) {
      if (auto error = check_portable(system(), x.message)) {
        fail_request(cargo.group, x.id.number(), std::move(error));
      } else if (x.route.multicast) {
        cargo.reliable = x.route.reliable;
        cargo.farmed = x.farmed;
        cargo.items.push_back({x.to->handle, x.id.number(), std::move(x.message)});
      } else {
        direct.push_back(&x);
        messages.push_back(&x.message);
      }
    }
    if (!cargo.items.empty()) post(address(), relay_, std::move(cargo));
    if (messages.size() > 1) serialise_once(messages);
    for (auto* x : direct) send_directly(*x);
  }

  void send_directly(delivery& x) {
    send_request(ctrl(), x.to->handle, x.id.number(), std::move(x.message), context());
  }

  void withdraw(const member& from, ticket id, const policies& rule) override {
    if (from.is_group) {
      post(address(), from.handle, withdraw_atom_v, id.number());
    } else if (!rule.cancel_notice.empty()) {
      from.handle->enqueue(nullptr, caf::make_message_id(caf::message_priority::high), rule.cancel_notice,
                           context());
    }
  }

  void abort_transfers(call_id id) override { post(address(), relay_, abort_atom_v, id); }

  void stream(call_id id, caf::message partial) override {
    post(address(), callers_.at(id).promise.source(), std::move(partial));
  }

  void respond(call_id id, caf::expected<caf::message> result) override {
    auto entry = callers_.extract(id);
    auto& [promise, watched] = entry.mapped();
    if (watched) unwatch(promise.source()->address());
    if (!promise.pending()) return;
    if (result && promise.source() && promise.source()->node() != node()) {
      if (auto error = check_portable(system(), *result)) result = std::move(error);
    }
    if (!result) return promise.deliver(std::move(result.error()));
    if (!result->empty() || !promise.async()) promise.deliver(std::move(*result));
  }

  bool attach_member(member_id id, const member& joiner) override {
    member_ids_.emplace(joiner.handle.address(), id);
    watch(joiner.handle.address());
    if (joiner.is_group) post(address(), joiner.handle, parent_atom_v);
    if (joiner.handle.node() == node()) return false;
    ++remote_members_;
    if (!relay_) relay_ = system().registry().get<caf::actor>(relay_name);
    return static_cast<bool>(relay_);
  }

  void detach_member(member_id id, const member& former) override {
    auto whom = former.handle.address();
    auto [first, last] = member_ids_.equal_range(whom);
    member_ids_.erase(std::find_if(first, last, [id](const auto& x) { return x.second == id; }));
    unwatch(whom);
    remote_members_ -= whom.node() != node();
    if (former.is_group && !member_ids_.contains(whom)) post(address(), former.handle, unsubscribe_atom_v);
  }

  void announce(const view& current) override {
    for (const auto& [subscriber, is_parent] : subscribers_) show(current, subscriber, is_parent);
  }

  // -- helpers --

  /// CAF 0.17 declares this function of its base class but does not define it.
  time_point now() const { return clock().now(); }

  /// Counts, because one actor may be a member, a subscriber and a caller at once.
  void watch(const caf::actor_addr& whom) {
    if (watched_[whom]++ == 0) monitor(whom);
  }

  void unwatch(const caf::actor_addr& whom) {
    auto found = watched_.find(whom);
    if (found == watched_.end() || --found->second > 0) return;
    watched_.erase(found);
    demonitor(whom);
  }

  /// Uses a request timeout, which unlike a delayed message can be cancelled, so that it never keeps
  /// an idle group alive.
  void update_timer() {
    auto due = dispatcher_->wakeup();
    if (due == timer_due_) return;
    auto timer_id = [this] { return caf::make_message_id(timer_serial_).response_id(); };
    if (timer_due_) clock().cancel_request_timeout(this, timer_id());
    timer_due_ = due;
    timer_serial_ = std::max(timer_serial_ + 1, 1U);
    if (due) clock().set_request_timeout(*due, this, timer_id());
  }

  std::vector<member> founders_;
  /// Empty once the group has ended.
  std::optional<dispatcher> dispatcher_;
  std::unordered_map<call_id, caller> callers_;
  std::uint64_t last_call_ = 0;
  /// An actor has two entries while it rejoins before its earlier work is answered.
  std::multimap<caf::actor_addr, member_id> member_ids_;
  /// Weak, because a subgroup and its parent would otherwise keep each other alive. True for a parent.
  std::map<caf::actor_addr, bool> subscribers_;
  std::map<caf::actor_addr, std::size_t> watched_;
  std::size_t remote_members_ = 0;
  caf::actor_addr node_agent_;
  caf::actor relay_;
  std::optional<time_point> timer_due_;
  std::uint32_t timer_serial_ = 0;
};

}  // namespace
}  // namespace grp::detail

caf::actor grp::make_group(caf::actor_system& system, std::vector<member> members,
                           const std::vector<rule>& rules, group_options options) {
  if (options.window == 0 || options.max_calls == 0)
    throw std::invalid_argument{"a group's limits must not be zero"};
  if (auto error = detail::roster{options.window}.check(members))
    throw std::invalid_argument{describe(error)};
  std::vector<policies> all_policies;
  for (const auto& x : rules) {
    const auto& added = all_policies.emplace_back(x.get());
    if (added.retained && !added.is_broadcast()) {
      throw std::invalid_argument{"only a broadcast can be retained"};
    }
  }
  return system.spawn<detail::group_actor>(std::move(members), std::move(all_policies), options);
}
