#include "multicast/host/incoming.hpp"

namespace grp::multicast::detail {
namespace {

/// Best-effort messages beyond this are dropped while the handler is behind.
constexpr std::size_t max_loose_backlog = 8 << 20, loose_overhead = 256;

}  // namespace

incoming::incoming(const receiver_context& host, invitation invited, std::function<void()> on_ended)
    : host_(host),
      invited_(std::move(invited)),
      on_ended_(std::move(on_ended)),
      timer_(host.loop, [this] { poll(); }) {}

incoming::~incoming() {
  if (!intake_) return;
  intake_->abandon();
  const auto reason = failure_ ? *failure_ : session_->ended().value_or(status{status_code::cancelled, {}});
  host_.unpacker.post([stored = std::move(intake_), reason] { stored->finish(reason); });
}

void incoming::start() {
  const auto interface = host_.options.interface;
  const auto& provider = invited_.offer.fabric_provider;
  if (!provider || failure_) return begin(make_tcp_links(host_.loop, interface));
  host_.unpacker.post([weak = weak_from_this(), &loop = host_.loop, interface, provider = *provider] {
    std::shared_ptr<link_set> links;
    std::optional<status> fault;
    try {
      links = make_fabric_links(loop, interface, provider);
    } catch (const error& failed) {
      links = make_tcp_links(loop, interface);
      fault = {status_code::transport_failed, failed.what()};
    }
    loop.post([weak, links = std::move(links), fault] {
      const auto self = weak.lock();
      if (self && fault) self->fail(*fault);
      if (self) self->begin(links);
    });
  });
}

void incoming::begin(std::shared_ptr<link_set> links) {
  links_ = std::move(links);
  links_->listen([this](byte_view sealed) { return on_packet(sealed); }, [this] { poll(); });
  const identity self{invited_.offer.member, random_value<std::uint32_t>()};
  wire_.emplace(invited_.secret, invited_.transfer_salt, self, host_.socket, *links_);
  const capacity limits{static_cast<std::uint32_t>(host_.datagram_size),
                        static_cast<std::uint32_t>(host_.socket.receive_capacity())};
  session_.emplace(receiver_settings{invited_.offer, invited_.info.sender, random_value<std::uint64_t>(),
                                     limits, links_->fabric_address()},
                   *wire_, static_cast<block_sink&>(*this), clock_now());
  if (failure_) session_->on_result(*failure_);
  poll();
}

bool incoming::on_packet(byte_view sealed) { return session_ && session_->on_packet(sealed, clock_now()); }

void incoming::poll() {
  if (!session_) return;
  const auto self = shared_from_this();
  timer_.expire_by(session_->poll(clock_now()));
  host_.socket.flush();
  links_->flush();
  if (session_->ended()) return on_ended_();
  follow_group();
}

void incoming::follow_group() {
  if (!session_->wants_group()) return group_.reset();
  if (group_ || group_failed_ || !invited_.offer.group) return;
  try {
    group_ = udp_socket::for_group(host_.loop, host_.options.interface, *invited_.offer.group);
    group_->set_receive_buffer(host_.options.socket_buffer_size);
    group_->listen([this](endpoint, byte_view sealed) { on_packet(sealed); }, [this] { poll(); });
  } catch (const error&) {
    // The session then reports that it hears nothing, and the sender decides what follows.
    group_failed_ = true;
  }
}

void incoming::fail(const status& reason) {
  if (!failure_) failure_ = reason;
  if (intake_) intake_->abandon();
  if (session_) session_->on_result(reason);
  poll();
}

void incoming::open() {
  if (failure_) return;
  intake_ = std::make_shared<intake>(host_.options, host_.folder, invited_.info);
  hand_to_intake([](intake& stored) { return stored.open(); });
}

void incoming::push(block_ptr next) {
  ++pushed_;
  hand_to_intake([next = std::move(next)](intake& stored) { return stored.add(*next); });
}

void incoming::push_loose(std::vector<std::byte> message) {
  const auto cost = message.size() + loose_overhead;
  if (intake_->loose_backlog + cost > max_loose_backlog) return;
  intake_->loose_backlog += cost;
  hand_to_intake([message = std::move(message), cost](intake& stored) mutable {
    stored.loose_backlog -= cost;
    return stored.add_loose(std::move(message));
  });
}

void incoming::hand_to_intake(std::function<std::optional<status>(intake&)> step) {
  host_.unpacker.post([weak = weak_from_this(), &loop = host_.loop, stored = intake_, step = std::move(step),
                       blocks = pushed_] {
    loop.post([weak, result = step(*stored), blocks] {
      const auto self = weak.lock();
      if (!self || self->failure_) return;
      // A block that could not be stored must not count as progress.
      if (!result || result->ok()) self->session_->on_consumed(blocks, clock_now());
      if (result) self->session_->on_result(*result);
      self->poll();
    });
  });
}

}  // namespace grp::multicast::detail
