#include "grp/multicast/receiver.hpp"

#include <fcntl.h>

#include <map>
#include <mutex>

#include "multicast/host/incoming.hpp"
#include "multicast/io/descriptor.hpp"
#include "multicast/io/interface.hpp"
#include "multicast/io/tcp_listener.hpp"

namespace grp::multicast {
namespace detail {

class receiver_host {
 public:
  explicit receiver_host(receiver_options options)
      : options_(std::move(options)), datagram_size_(datagram_size_of(options_.interface)) {
    if (const auto& path = options_.output_directory) {
      folder_ = descriptor(::open(path->c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
      if (!folder_ || faccessat(folder_.get(), ".", W_OK, AT_EACCESS) != 0)
        throw error(with_reason("cannot write in the folder " + path->string(), errno));
    }
    bind();
    loop_.post([this] {
      const auto poll = [this] { poll_touched(); };
      socket_->listen([this](endpoint from, byte_view sealed) { on_datagram(from, sealed); }, poll);
      listener_->listen([this](byte_view sealed) { return route(sealed); }, poll);
    });
  }

  ~receiver_host() {
    loop_.post([this] {
      fail_sessions({}, "the receiver was shut down");
      sessions_.clear();
      socket_.reset();
      listener_.reset();
    });
    loop_.join();
    unpacker_.join();
  }

  endpoint local_endpoint() const { return local_; }

  key_id add_key(const key& secret) {
    const std::lock_guard lock(keys_mutex_);
    return keys_.emplace(key_id{++keys_added_}, secret).first->first;
  }

  void remove_key(key_id id) {
    const std::lock_guard lock(keys_mutex_);
    if (keys_.erase(id) > 0) loop_.post([this, id] { fail_sessions(id, "the receiver withdrew the key"); });
  }

 private:
  void bind() {
    // A free TCP port may be taken for UDP.
    for (int attempts_left = options_.port == 0 ? 32 : 1; !socket_;) {
      listener_.emplace(loop_, endpoint{options_.interface, options_.port});
      local_ = {options_.interface, listener_->port()};
      try {
        socket_ = udp_socket::for_unicast(loop_, local_);
        socket_->set_receive_buffer(options_.socket_buffer_size);
      } catch (const error&) {
        if (--attempts_left == 0) throw;
      }
    }
  }

  void on_datagram(endpoint from, byte_view sealed) {
    const auto id = peek_session(sealed);
    if (id && sessions_.contains(*id))
      route(sealed);
    else if (id)
      consider_offer(*id, from, sealed);
  }

  bool route(byte_view sealed) {
    const auto id = peek_session(sealed);
    const auto found = id ? sessions_.find(*id) : sessions_.end();
    if (found == sessions_.end() || !found->second->on_packet(sealed)) return false;
    if (touched_.empty() || touched_.back() != *id) touched_.push_back(*id);
    return true;
  }

  void poll_touched() {
    for (const auto id : touched_)
      if (const auto found = sessions_.find(id); found != sessions_.end()) found->second->poll();
    touched_.clear();
  }

  void consider_offer(session_id id, endpoint from, byte_view sealed) {
    // Telling a sender that there is no room takes a short session too, and those are bounded as well.
    constexpr std::size_t max_refusals = 16;
    const auto running = sessions_.size();
    if (running >= max_refusals && running - max_refusals >= options_.max_transfers) return;
    auto invited = authenticate(from, sealed);
    if (!invited) return;
    const receiver_context context{loop_, unpacker_, *socket_, options_, folder_.get(), datagram_size_};
    const auto one =
        std::make_shared<incoming>(context, std::move(*invited), [this, id] { sessions_.erase(id); });
    sessions_.emplace(id, one);
    if (running >= options_.max_transfers)
      one->fail({status_code::refused,
                 "it takes at most " + std::to_string(options_.max_transfers) + " transfers at once"});
    one->start();
  }

  std::optional<invitation> authenticate(endpoint from, byte_view sealed) {
    const std::lock_guard lock(keys_mutex_);
    for (const auto& [id, secret] : keys_) {
      const auto offer = open_offer(secret, sealed);
      if (offer && offer->addressee == local_ && offer->member != member_id::sender)
        return invitation{
            secret, *peek_salt(sealed), *offer, {++offers_taken_, id, from, offer->name, offer->size}};
    }
    return {};
  }

  /// Those under one key, or all.
  void fail_sessions(std::optional<key_id> under, const char* why) {
    for (const auto& entry : std::map(sessions_))
      if (!under || entry.second->key_used() == *under) entry.second->fail({status_code::cancelled, why});
  }

  const receiver_options options_;
  const std::size_t datagram_size_;
  descriptor folder_;
  endpoint local_;

  std::mutex keys_mutex_;
  std::map<key_id, key> keys_;
  std::uint64_t keys_added_ = 0;

  event_loop loop_;
  event_loop unpacker_;

  // Once the constructor has returned, only the loop's thread uses these.
  std::optional<tcp_listener> listener_;
  std::unique_ptr<udp_socket> socket_;
  std::map<session_id, std::shared_ptr<incoming>> sessions_;
  /// The sessions that the current batch of packets was for.
  std::vector<session_id> touched_;
  std::uint64_t offers_taken_ = 0;
};

}  // namespace detail

receiver::receiver(receiver_options options)
    : host_(std::make_unique<detail::receiver_host>(std::move(options))) {}

receiver::~receiver() = default;

endpoint receiver::local_endpoint() const { return host_->local_endpoint(); }

key_id receiver::add_key(const key& secret) { return host_->add_key(secret); }

void receiver::remove_key(key_id id) { host_->remove_key(id); }

}  // namespace grp::multicast
