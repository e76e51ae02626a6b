#include "multicast/host/outgoing.hpp"

#include "multicast/io/links.hpp"
#include "multicast/io/udp_socket.hpp"
#include "multicast/protocol/sender_session.hpp"

namespace grp::multicast::detail {
namespace {

/// From 239.192.0.0/14, the organisation-local scope of RFC 2365.
address random_group() { return {0xefc00000 | (random_value<std::uint32_t>() & 0x3ffff)}; }

sender_settings make_settings(const sender_options& host, std::size_t datagram_size,
                              const send_request& request) {
  const auto& options = request.options;
  sender_settings settings{request.receivers,
                           options.name,
                           request.size,
                           options.via,
                           options.fabric_provider,
                           std::clamp<std::chrono::milliseconds>(options.timeout, 0s, 24h * 40),
                           options.max_bits_per_second,
                           {}};
  settings.multicast.group = {host.group ? *host.group : random_group(), host.group_port};
  settings.multicast.datagram_size = datagram_size;
  if (datagram_size < min_datagram_size && options.via == transport::automatic) settings.via = transport::tcp;
  if (datagram_size < min_datagram_size && options.via == transport::udp)
    throw error("the MTU of " + to_string(host.interface) + " is too small for the udp transport");
  return settings;
}

}  // namespace

class outgoing::engine final : datagram_outlet, sender_events {
 public:
  engine(event_loop& loop, const sender_options& host, sender_settings settings, send_request& request,
         const std::function<void()>& poll)
      : options_(std::move(request.options)),
        payload_(*request.payload),
        control_(udp_socket::for_unicast(loop, {host.interface, 0})),
        data_(udp_socket::for_sending_multicast(loop, host.interface, host.time_to_live)),
        links_(settings.via == transport::fabric
                   ? make_fabric_links(loop, host.interface, settings.fabric_provider)
                   : make_tcp_links(loop, host.interface)),
        timer_(loop, poll),
        wire_(request.secret, random_value<salt>(), {}, *this, *links_),
        session_(std::move(settings), wire_, payload_, *this, clock_now()) {
    for (const auto receiver : request.receivers) report_.outcomes.push_back({receiver, {}, {}});
  }

  void listen(const std::function<void()>& poll) {
    control_->listen([this](endpoint, byte_view sealed) { session_.on_packet(sealed, clock_now()); }, poll);
    data_->listen({}, poll);
    links_->listen([](byte_view) { return false; }, poll);
  }

  sender_session& session() { return session_; }
  send_options& options() { return options_; }

  /// Returns the report once the transfer has finished.
  std::optional<transfer_report> poll() {
    if (const auto fault = payload_.fault()) session_.abandon_all(*fault);
    timer_.expire_by(session_.poll(clock_now()));
    control_->flush();
    data_->flush();
    links_->flush();
    if (!session_.finished()) return {};
    // A receiver that was given up may have lacked something, but none that is left does.
    if (any_delivered_) on_progress(UINT64_MAX);
    report_.packed_bytes = payload_.packed_bytes();
    report_.sent_bytes = wire_.bytes_sent();
    report_.feedback_packets = session_.feedback_packets();
    return std::move(report_);
  }

 private:
  // Multicast has a socket to itself. Packets for a dead host wait seconds for its address, and would
  // take up its send buffer.
  byte_span add_datagram(endpoint to, std::size_t size) override {
    return (to.host.is_multicast() ? data_ : control_)->add_datagram(to, size);
  }

  bool has_room() override {
    control_->flush();
    return data_->has_room();
  }

  void on_outcome(std::size_t receiver, const status& result, transport via) override {
    auto& entry = report_.outcomes[receiver];
    entry.result = result;
    entry.via = via;
    any_delivered_ = any_delivered_ || result.ok();
    if (options_.on_outcome) options_.on_outcome(entry);
  }

  void on_progress(block_index blocks) override {
    const auto progress = payload_.progress_at(blocks);
    if (progress <= progress_) return;
    progress_ = progress;
    if (options_.on_progress) options_.on_progress(progress);
  }

  send_options options_;
  source& payload_;
  std::unique_ptr<udp_socket> control_;
  std::unique_ptr<udp_socket> data_;
  std::unique_ptr<link_set> links_;
  timer timer_;
  secure_wire wire_;
  sender_session session_;
  transfer_report report_;
  std::uint64_t progress_ = 0;
  bool any_delivered_ = false;
};

outgoing::outgoing(event_loop& loop, const sender_options& host, std::size_t datagram_size,
                   send_request request)
    : payload_(request.payload), loop_(&loop) {
  auto settings = make_settings(host, datagram_size, request);
  engine_ = std::make_unique<engine>(loop, host, std::move(settings), request, [this] { poll(); });
}

outgoing::~outgoing() = default;

void outgoing::start(std::function<void()> on_finished) {
  on_finished_ = std::move(on_finished);
  engine_->listen([this] { poll(); });
  payload_->start([this] { post({}); });
  poll();
}

void outgoing::cancel(std::optional<endpoint> receiver) {
  post([receiver](engine& running) {
    const status reason{status_code::cancelled, "by the sender"};
    if (receiver)
      running.session().abandon(*receiver, reason, clock_now());
    else
      running.session().abandon_all(reason);
  });
}

std::optional<transfer_report> outgoing::wait_until(time_point deadline) {
  std::unique_lock lock(mutex_);
  finished_.wait_until(lock, deadline, [this] { return report_.has_value(); });
  return report_;
}

void outgoing::post(std::function<void(engine&)> action) {
  const std::lock_guard lock(mutex_);
  if (!loop_) return;
  loop_->post([self = shared_from_this(), action = std::move(action)] {
    if (!self->engine_) return;
    if (action) action(*self->engine_);
    self->poll();
  });
}

void outgoing::poll() {
  auto report = engine_->poll();
  if (!report) return;
  const auto self = shared_from_this();
  payload_->stop();
  auto handler = std::move(engine_->options().on_finished);
  engine_.reset();
  if (handler) std::exchange(handler, {})(*report);
  std::exchange(on_finished_, {})();
  const std::lock_guard lock(mutex_);
  loop_ = nullptr;
  report_ = std::move(report);
  finished_.notify_all();
}

}  // namespace grp::multicast::detail
