#include "grp/multicast/sender.hpp"

#include <algorithm>
#include <set>

#include "multicast/host/outgoing.hpp"
#include "multicast/io/interface.hpp"
#include "multicast/payload/message_log.hpp"
#include "multicast/payload/payload_source.hpp"

namespace grp::multicast {
namespace detail {

class sender_host {
 public:
  explicit sender_host(const sender_options& options)
      : options_(options), datagram_size_(datagram_size_of(options.interface)) {
    if (options.group && !options.group->is_multicast())
      throw error(to_string(*options.group) + " is not a multicast group");
    if (options.group_port == 0) throw error("the group's port must not be 0");
  }

  ~sender_host() {
    loop_.post([this] {
      closing_ = true;
      for (const auto& one : running_) one->cancel({});
    });
    loop_.join();
  }

  std::shared_ptr<outgoing> send(readable payload, const key& secret, std::vector<endpoint> receivers,
                                 send_options options) {
    const auto size = payload.size;
    return start({secret, std::move(receivers), std::move(options),
                  std::make_shared<payload_source>(std::move(payload), packer_), size});
  }

  std::shared_ptr<outgoing> start(send_request request) {
    check(request);
    auto one = std::make_shared<outgoing>(loop_, options_, datagram_size_, std::move(request));
    loop_.post([this, one] {
      running_.insert(one);
      if (closing_) one->cancel({});
      one->start([this, one] { running_.erase(one); });
    });
    return one;
  }

 private:
  void check(const send_request& request) const {
    if (request.receivers.size() > max_receivers)
      throw error("a transfer takes at most " + std::to_string(max_receivers) + " receivers");
    if (std::max(request.options.name.size(), request.options.fabric_provider.size()) > max_name_size)
      throw error("a name takes at most " + std::to_string(max_name_size) + " bytes");
    std::set<endpoint> seen;
    for (const auto receiver : request.receivers) {
      const auto host = receiver.host;
      if (!seen.insert(receiver).second) throw error(to_string(receiver) + " is listed twice");
      if (receiver.port == 0 || host.bits == 0 || host.is_multicast() || host.bits == UINT32_MAX)
        throw error(to_string(receiver) + " is not the address of a receiver");
      if (host.is_loopback() != options_.interface.is_loopback())
        throw error(to_string(receiver) + " cannot be reached from " + to_string(options_.interface));
    }
  }

  const sender_options options_;
  const std::size_t datagram_size_;
  // Only the loop's thread uses these two.
  std::set<std::shared_ptr<outgoing>> running_;
  bool closing_ = false;
  event_loop packer_;
  event_loop loop_;
};

}  // namespace detail

bool transfer_report::ok() const {
  return std::all_of(outcomes.begin(), outcomes.end(), [](const outcome& one) { return one.result.ok(); });
}

void transfer::cancel() const { state_->cancel({}); }

void transfer::cancel(endpoint receiver) const { state_->cancel(receiver); }

transfer_report transfer::wait() const { return *state_->wait_until(detail::never); }

std::optional<transfer_report> transfer::wait_for(std::chrono::milliseconds limit) const {
  const auto now = detail::clock_now();
  const bool overflows = limit >= std::chrono::duration_cast<std::chrono::milliseconds>(detail::never - now);
  return state_->wait_until(overflows ? detail::never : now + limit);
}

bool channel::send(std::span<const std::byte> message, delivery mode) const {
  const auto limit = mode == delivery::reliable ? max_message_size : max_best_effort_size;
  if (message.size() > limit) throw error("such a message takes at most " + std::to_string(limit) + " bytes");
  return static_cast<detail::message_log&>(state_->payload()).append(message, mode);
}

void channel::close() const { static_cast<detail::message_log&>(state_->payload()).close(); }

sender::sender(const sender_options& options) : host_(std::make_unique<detail::sender_host>(options)) {}

sender::~sender() = default;

transfer sender::send(shared_bytes payload, const key& secret, std::vector<endpoint> receivers,
                      send_options options) {
  const auto size = payload.bytes.size();
  auto read = [payload = std::move(payload)](std::uint64_t offset, std::size_t length, auto&) {
    return payload.bytes.subspan(offset, length);
  };
  return transfer(host_->send({size, std::move(read)}, secret, std::move(receivers), std::move(options)));
}

transfer sender::send_file(const std::filesystem::path& file, const key& secret,
                           std::vector<endpoint> receivers, send_options options) {
  if (options.name.empty()) options.name = file.filename();
  return transfer(host_->send(detail::open_file(file), secret, std::move(receivers), std::move(options)));
}

channel sender::open_channel(const key& secret, std::vector<endpoint> receivers, send_options options) {
  return channel(host_->start(
      {secret, std::move(receivers), std::move(options), std::make_shared<detail::message_log>(), {}}));
}

}  // namespace grp::multicast
