#include "multicast/protocol/lane.hpp"

#include <utility>

namespace grp::multicast::detail {
namespace {

constexpr duration rotation_delay = 700ms;

}  // namespace

lane::lane(lane_id id, const lane_context& context, std::size_t fan_out, block_index start)
    : context_(context), head_(context.wire, store_, context.limits), id_(id), layout_(fan_out) {
  store_.advance(start);
}

void lane::change_roll(member_id member, std::uint32_t old_epoch, std::uint32_t new_epoch) {
  if (old_epoch != 0) roll_ -= roll_mark(member, old_epoch);
  if (new_epoch != 0) roll_ += roll_mark(member, new_epoch);
}

std::optional<block_index> lane::consumed(time_point now) const {
  const auto members = head_.sum_up({}, now);
  if (!members || members->roll != roll_) return {};
  return members->consumed.low;
}

std::optional<member_id> lane::poll(agenda& plan, bool expect_joiners) {
  if (const auto done = consumed(plan.now())) {
    const auto kept = expect_joiners ? std::min(end(), block_span / 2) : 0;
    store_.advance(std::min(*done, end() - kept));
  }
  return send(plan, head_.sum_up({}, plan.now()).value_or(summary{}));
}

bool lane::fetch() {
  auto next = span_is_full() ? nullptr : context_.source.fetch(end());
  if (!next) return false;
  store_.append(std::move(next));
  return true;
}

bool relay_lane::should_rotate(time_point now) {
  const bool due = first_link_full_since_ && now - *first_link_full_since_ >= rotation_delay;
  return due && layout().members().size() > 1 && !std::exchange(rotated_, true);
}

std::optional<member_id> relay_lane::send(agenda& plan, const summary& members) {
  do {
    head_.relay(plan, {}, &context_.gate);
  } while (head_.relayed_up_to(end()) && fetch());
  const bool first_link_full = !head_.relayed_up_to(end()) && end() > floor() &&
                               context_.gate.is_open(plan) &&
                               members.consumed.high <= members.consumed.low + block_span / 4;
  if (!first_link_full) first_link_full_since_.reset();
  if (first_link_full && !first_link_full_since_) first_link_full_since_ = plan.now();
  const bool held = span_is_full() && head_.relayed_up_to(end());
  return watch_.observe(held ? holdup::span : holdup::none, members, 0, 0, plan.now());
}

}  // namespace grp::multicast::detail
