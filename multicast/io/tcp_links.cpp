// The sending ends of TCP links.

#include <netinet/tcp.h>

#include <algorithm>
#include <map>
#include <utility>

#include "multicast/io/links.hpp"
#include "multicast/io/tcp_socket.hpp"

namespace grp::multicast::detail {
namespace {

constexpr std::size_t write_size = 60 * 1024;

/// Unsent data in the kernel is lost with the link, and hides how fast the link is.
constexpr int max_unsent_bytes = 256 * 1024;

/// Instead of 200 ms. The option is TCP_RTO_MIN_US of Linux 6.15, which older headers lack.
constexpr int min_resend_microseconds = 20'000, tcp_rto_min_us = 45;

/// A chain is as slow as the stalls of all its links together, so each must get over a loss quickly.
/// A kernel that lacks an option, or does not allow it, keeps its default.
void tune_for_chain(int socket) {
  setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &max_unsent_bytes, sizeof(int));
  setsockopt(socket, IPPROTO_TCP, tcp_rto_min_us, &min_resend_microseconds, sizeof(int));
  // These two take random loss for congestion. Any other algorithm was the operator's choice.
  char name[16]{};
  socklen_t size = sizeof name - 1;
  getsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, name, &size);
  if (const std::string_view algorithm = name; algorithm == "cubic" || algorithm == "reno")
    setsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, "bbr", 3);
}

/// Chooses how much the kernel may send as one burst: whole segments that take about half a millisecond.
///
/// A relay's acknowledgements to its parent wait behind the bursts for its child. Left alone, the kernel
/// queues several of 64 KiB, and on a slow link every repair then takes tens of milliseconds.
class burst_meter {
 public:
  /// Call this once the socket is connected.
  void learn_segment_size(int socket) {
    int bytes = 0;
    socklen_t size = sizeof bytes;
    if (getsockopt(socket, IPPROTO_TCP, TCP_MAXSEG, &bytes, &size) == 0 && bytes > 0) segment_ = bytes;
  }

  std::size_t burst_size() const {
    const auto bytes = std::max(written_, written_before_) / bursts_in_period;
    return std::max<std::size_t>(2, bytes / segment_) * segment_;
  }

  void on_written(std::size_t bytes, time_point now) {
    if (now - period_began_ >= period) {
      written_before_ = std::exchange(written_, 0);
      period_began_ = now;
    }
    written_ += bytes;
  }

 private:
  static constexpr duration period = 50ms;
  static constexpr std::size_t bursts_in_period = period / 500us;

  std::size_t segment_ = write_size;
  time_point period_began_{};
  std::size_t written_ = 0;
  std::size_t written_before_ = 0;
};

class outgoing_link : public std::enable_shared_from_this<outgoing_link> {
 public:
  outgoing_link(event_loop& loop, address interface, endpoint to, std::function<void()> on_ready)
      : socket_(loop.context()), interface_(interface), to_(to), on_ready_(std::move(on_ready)) {
    redial_.emplace(loop, [this] {
      const auto self = shared_from_this();
      connect();
      if (state_ == link_state::broken) on_ready_();
    });
  }

  /// Begins to connect, in place of an earlier attempt.
  void connect() {
    close_quietly(socket_);
    auto failed = open_socket(socket_);
    if (!failed) socket_.bind(to_asio({interface_, 0}), failed);
    if (!failed) socket_.set_option(tcp::no_delay(true), failed);
    // Nothing that is unsent at the close is wanted, and a reset frees the port at once.
    if (!failed) socket_.set_option(asio::socket_base::linger(true, 0), failed);
    if (failed) {
      state_ = link_state::broken;
      return;
    }
    tune_for_chain(socket_.native_handle());
    patience_ *= 2;
    redial_->expire_by(clock_now() + patience_);
    socket_.async_connect(to_asio(to_),
                          [self = shared_from_this(), attempt = patience_](std::error_code code) {
                            if (attempt != self->patience_) return;
                            self->redial_.reset();
                            self->bursts_.learn_segment_size(self->socket_.native_handle());
                            self->resume(code);
                          });
  }

  link_state state() {
    if (queued_ >= write_size) flush();
    return state_;
  }

  byte_span add_frame(std::size_t size) {
    auto* frame = &buffer_[queued_];
    frame[0] = static_cast<std::byte>(size);
    frame[1] = static_cast<std::byte>(size >> 8);
    queued_ += length_size + size;
    return {frame + length_size, size};
  }

  void flush() {
    while (state_ == link_state::ready && written_ < queued_) {
      std::error_code failed;
      const auto burst = asio::buffer(&buffer_[written_], std::min(queued_ - written_, bursts_.burst_size()));
      const auto taken = socket_.send(burst, tcp_socket::message_end_of_record, failed);
      bursts_.on_written(taken, clock_now());
      written_ += taken;
      if (!failed) continue;
      state_ = failed == asio::error::would_block ? link_state::busy : link_state::broken;
      if (state_ == link_state::busy)
        socket_.async_wait(tcp_socket::wait_write,
                           [self = shared_from_this()](std::error_code code) { self->resume(code); });
    }
    if (written_ == queued_) written_ = queued_ = 0;
  }

  void close() {
    redial_.reset();
    close_quietly(socket_);
  }

 private:
  void resume(std::error_code failed) {
    if (!socket_.is_open()) return;
    state_ = failed ? link_state::broken : link_state::ready;
    flush();
    if (state_ != link_state::busy) on_ready_();
  }

  tcp_socket socket_;
  address interface_;
  endpoint to_;
  /// Runs until an attempt to connect has ended. The kernel would repeat a lost SYN only after a second.
  std::optional<timer> redial_;
  /// Doubles with each attempt, and so tells them apart.
  duration patience_ = 20ms;
  std::function<void()> on_ready_;
  link_state state_ = link_state::busy;
  burst_meter bursts_;
  std::unique_ptr<std::byte[]> buffer_{new std::byte[write_size + length_size + max_frame_size]};
  std::size_t queued_ = 0;
  std::size_t written_ = 0;
};

class tcp_links final : public link_set {
 public:
  tcp_links(event_loop& loop, address interface) : loop_(loop), interface_(interface) {}

  ~tcp_links() override {
    for (const auto& entry : links_) entry.second->close();
  }

  void listen(frame_handler, std::function<void()> on_ready) override { on_ready_ = std::move(on_ready); }

  link_state state(const peer& to) override {
    auto& link = links_[to.member];
    if (!link) {
      link = std::make_shared<outgoing_link>(loop_, interface_, to.where, on_ready_);
      link->connect();
    }
    return link->state();
  }

  byte_span add_frame(member_id to, std::size_t size) override { return links_.at(to)->add_frame(size); }

  void close(member_id to) override {
    if (const auto entry = links_.extract(to)) entry.mapped()->close();
  }

  void flush() override {
    for (const auto& entry : links_) entry.second->flush();
  }

 private:
  event_loop& loop_;
  address interface_;
  std::function<void()> on_ready_;
  std::map<member_id, std::shared_ptr<outgoing_link>> links_;
};

}  // namespace

std::unique_ptr<link_set> make_tcp_links(event_loop& loop, address interface) {
  return std::make_unique<tcp_links>(loop, interface);
}

}  // namespace grp::multicast::detail
