// A TCP link carries frames one way, each after its length in two bytes, low byte first.

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <cstring>
#include <list>
#include <map>

#include "multicast/io/descriptor.hpp"
#include "multicast/io/links.hpp"

namespace grp::multicast::detail {
namespace {

using asio::ip::tcp;
using tcp_socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

constexpr std::size_t length_size = 2;
constexpr std::size_t write_size = 60 * 1024, read_size = 256 * 1024;

/// Unsent data in the kernel is lost with the link, and hides how fast the link is.
constexpr int max_unsent_bytes = 256 * 1024;

constexpr duration idle_limit = 5s, sweep_interval = 1s;
constexpr std::size_t max_unproven_connections = 64;

tcp::endpoint to_asio(endpoint where) { return {asio::ip::address_v4(where.host.bits), where.port}; }

/// Asio would open it without SOCK_CLOEXEC.
std::error_code open_socket(auto& socket) {
  const int handle = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (handle < 0) return {errno, std::generic_category()};
  std::error_code failed;
  socket.assign(tcp::v4(), handle, failed);
  if (!failed) socket.non_blocking(true, failed);
  return failed;
}

void close_quietly(auto& socket) {
  std::error_code ignored;
  socket.close(ignored);
}

class outgoing_link : public std::enable_shared_from_this<outgoing_link> {
 public:
  outgoing_link(event_loop& loop, std::function<void()> on_ready)
      : socket_(loop.context()), on_ready_(std::move(on_ready)) {}

  void connect(address interface, endpoint to) {
    auto failed = open_socket(socket_);
    if (!failed) socket_.bind(to_asio({interface, 0}), failed);
    if (!failed) socket_.set_option(tcp::no_delay(true), failed);
    // Nothing that is unsent at the close is wanted, and a reset frees the port at once.
    if (!failed) socket_.set_option(asio::socket_base::linger(true, 0), failed);
    if (failed) {
      state_ = link_state::broken;
      return;
    }
    setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &max_unsent_bytes, sizeof(int));
    socket_.async_connect(to_asio(to),
                          [self = shared_from_this()](std::error_code code) { self->resume(code); });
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
      written_ += socket_.write_some(asio::buffer(&buffer_[written_], queued_ - written_), failed);
      if (!failed) continue;
      state_ = failed == asio::error::would_block ? link_state::busy : link_state::broken;
      if (state_ == link_state::busy)
        socket_.async_wait(tcp_socket::wait_write,
                           [self = shared_from_this()](std::error_code code) { self->resume(code); });
    }
    if (written_ == queued_) written_ = queued_ = 0;
  }

  void close() { close_quietly(socket_); }

 private:
  void resume(std::error_code failed) {
    if (!socket_.is_open()) return;
    state_ = failed ? link_state::broken : link_state::ready;
    flush();
    if (state_ != link_state::busy) on_ready_();
  }

  tcp_socket socket_;
  std::function<void()> on_ready_;
  link_state state_ = link_state::busy;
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
      link = std::make_shared<outgoing_link>(loop_, on_ready_);
      link->connect(interface_, to.where);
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

struct incoming_link {
  explicit incoming_link(event_loop& loop) : socket(loop.context()) {}

  tcp_socket socket;
  std::unique_ptr<std::byte[]> buffer{new std::byte[read_size]};
  std::size_t filled = 0;
  time_point heard = clock_now();
  bool proven = false;
};

}  // namespace

std::unique_ptr<link_set> make_tcp_links(event_loop& loop, address interface) {
  return std::make_unique<tcp_links>(loop, interface);
}

struct tcp_listener::state : std::enable_shared_from_this<state> {
  using link_ptr = std::shared_ptr<incoming_link>;

  explicit state(event_loop& owner) : loop(owner), acceptor(owner.context()) {}

  void await_connection() {
    accepting = true;
    acceptor.async_wait(tcp_socket::wait_read, [self = shared_from_this()](std::error_code) {
      if (self->acceptor.is_open()) self->accept();
    });
  }

  void accept() {
    sweeper->expire_by(clock_now() + sweep_interval);
    const int handle = accept4(acceptor.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
    // When descriptors run out, trying again at once would spin. The sweep does it later.
    accepting = handle >= 0 || errno == EAGAIN || errno == ECONNABORTED;
    if (accepting) await_connection();
    if (handle < 0) return;
    const auto is_unproven = [](const link_ptr& link) { return !link->proven; };
    if (static_cast<std::size_t>(std::count_if(links.begin(), links.end(), is_unproven)) >=
        max_unproven_connections)
      drop(link_ptr(*std::find_if(links.begin(), links.end(), is_unproven)));
    links.push_back(std::make_shared<incoming_link>(loop));
    std::error_code ignored;
    links.back()->socket.assign(tcp::v4(), handle, ignored);
    await_frames(links.back());
  }

  void await_frames(const link_ptr& link) {
    link->socket.async_read_some(
        asio::buffer(&link->buffer[link->filled], read_size - link->filled),
        [self = shared_from_this(), link](std::error_code failed, std::size_t count) {
          if (!link->socket.is_open()) return;
          link->filled += count;
          if (!failed && self->take_frames(*link))
            self->await_frames(link);
          else
            self->drop(link);
          self->on_ready();
        });
  }

  /// Returns false at a bad frame.
  bool take_frames(incoming_link& link) const {
    byte_view rest(link.buffer.get(), link.filled);
    while (rest.size() >= length_size) {
      const auto size = std::to_integer<std::size_t>(rest[0]) | std::to_integer<std::size_t>(rest[1]) << 8;
      if (size > max_frame_size) return false;
      if (rest.size() < length_size + size) break;
      if (!on_frame(rest.subspan(length_size, size))) return false;
      link.proven = true;
      link.heard = clock_now();
      rest = rest.subspan(length_size + size);
    }
    std::memmove(link.buffer.get(), rest.data(), rest.size());
    link.filled = rest.size();
    return true;
  }

  void drop(const link_ptr& link) {
    close_quietly(link->socket);
    links.remove(link);
  }

  void sweep() {
    const auto now = clock_now();
    for (const auto& link : std::list(links))
      if (now - link->heard > idle_limit) drop(link);
    if (!accepting) await_connection();
    if (!links.empty()) sweeper->expire_by(now + sweep_interval);
  }

  event_loop& loop;
  asio::basic_socket_acceptor<tcp, asio::io_context::executor_type> acceptor;
  bool accepting = false;
  std::optional<timer> sweeper;
  std::list<link_ptr> links;
  frame_handler on_frame;
  std::function<void()> on_ready;
};

tcp_listener::tcp_listener(event_loop& loop, endpoint local) : state_(std::make_shared<state>(loop)) {
  auto& acceptor = state_->acceptor;
  auto failed = open_socket(acceptor);
  if (!failed) acceptor.set_option(asio::socket_base::reuse_address(true), failed);
  if (!failed) acceptor.bind(to_asio(local), failed);
  if (!failed) acceptor.listen(asio::socket_base::max_listen_connections, failed);
  if (failed) throw error("cannot listen on TCP port " + to_string(local) + ": " + failed.message());
}

tcp_listener::~tcp_listener() {
  state_->sweeper.reset();
  close_quietly(state_->acceptor);
  for (const auto& link : state_->links) close_quietly(link->socket);
}

std::uint16_t tcp_listener::port() const { return state_->acceptor.local_endpoint().port(); }

void tcp_listener::listen(frame_handler on_frame, std::function<void()> on_ready) {
  state_->on_frame = std::move(on_frame);
  state_->on_ready = std::move(on_ready);
  state_->sweeper.emplace(state_->loop, [self = state_.get()] { self->sweep(); });
  state_->await_connection();
}

}  // namespace grp::multicast::detail
