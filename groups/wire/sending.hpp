#pragma once

// Sending below CAF's `send` and `request`. A group chooses the ids of its requests itself, because
// `request` ties each to a handler for one type of answer, and a relay could not send it for the group.

#include <cstdint>

#include <caf/actor.hpp>
#include <caf/actor_cast.hpp>
#include <caf/mailbox_element.hpp>
#include <caf/make_message.hpp>
#include <caf/message_id.hpp>
#include <caf/sec.hpp>
#include <caf/system_messages.hpp>

namespace grp::detail {

inline void send_request(caf::strong_actor_ptr from, const caf::actor& to, std::uint64_t request,
                         caf::message&& content, caf::execution_unit* context) {
  to->enqueue(
      caf::make_mailbox_element(std::move(from), caf::make_message_id(request), {}, std::move(content)),
      context);
}

/// Answers a request of `sender` in the place of the member that it did not reach.
inline void fail_request(const caf::actor& sender, std::uint64_t request, caf::error error) {
  sender->enqueue(nullptr, caf::make_message_id(request).response_id(), caf::make_message(std::move(error)),
                  nullptr);
}

/// Gives a member of this node a request of a group of another. The member is null if it has ended.
inline void deliver_request(const caf::actor& group, const caf::actor& member, std::uint64_t request,
                            caf::message&& content) {
  if (!member) return fail_request(group, request, caf::sec::request_receiver_down);
  send_request(caf::actor_cast<caf::strong_actor_ptr>(group), member, request, std::move(content), nullptr);
}

/// Sends an ordinary message from any thread. Does nothing if the receiver has ceased to exist.
template <class Handle, class... Ts>
void post(const caf::actor_addr& from, const Handle& to, Ts&&... arguments) {
  if (auto receiver = caf::actor_cast<caf::strong_actor_ptr>(to)) {
    receiver->enqueue(caf::actor_cast<caf::strong_actor_ptr>(from), caf::make_message_id(),
                      caf::make_message(std::forward<Ts>(arguments)...), nullptr);
  }
}

template <class Handle>
void end_actor(const Handle& whom) {
  post({}, whom, caf::exit_msg{{}, caf::exit_reason::user_shutdown});
}

}  // namespace grp::detail
