#include "multicast/io/tcp_listener.hpp"

#include <algorithm>
#include <cstring>
#include <list>

#include "multicast/io/tcp_socket.hpp"

namespace grp::multicast::detail {
namespace {

constexpr std::size_t read_size = 256 * 1024;
constexpr duration idle_limit = 5s, sweep_interval = 1s;
constexpr std::size_t max_unproven_connections = 64;

struct incoming_link {
  explicit incoming_link(event_loop& loop) : socket(loop.context()) {}

  tcp_socket socket;
  std::unique_ptr<std::byte[]> buffer{new std::byte[read_size]};
  std::size_t filled = 0;
  time_point heard = clock_now();
  /// Whether it has carried an authentic frame.
  bool proven = false;
};

}  // namespace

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
