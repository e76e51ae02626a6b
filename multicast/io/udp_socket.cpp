#include "multicast/io/udp_socket.hpp"

#include <netinet/udp.h>

#include <asio/io_context.hpp>
#include <asio/ip/multicast.hpp>
#include <asio/ip/udp.hpp>
#include <climits>
#include <cstring>

#include "multicast/io/descriptor.hpp"

namespace grp::multicast::detail {
namespace {

/// The kernel grants less without complaint: twice `rmem_max` or `wmem_max`.
constexpr int wanted_buffer = 4 << 20;

constexpr std::size_t batch_size = 16, max_datagram_size = 64 * 1024;

/// What one GSO call takes. Small packets go singly, so that copies of one are not lost together.
constexpr std::size_t max_run_bytes = 63 * 1024, max_run_length = 64, min_run_datagram = 512;

/// Beyond this, datagrams that the kernel has no room for are dropped.
constexpr std::size_t max_queued_bytes = 4 << 20;

/// Consecutive datagrams of one size to one address.
struct run {
  endpoint to;
  std::size_t offset, each, bytes;
};

struct alignas(cmsghdr) control_buffer {
  char bytes[CMSG_SPACE(sizeof(int))];
};

/// The arguments of one `sendmmsg` or `recvmmsg`.
struct batch {
  msghdr& set(std::size_t i, std::byte* data, std::size_t size) {
    parts[i] = {data, size};
    return messages[i].msg_hdr = {&names[i],    sizeof names[i],    &parts[i], 1,
                                  &controls[i], sizeof controls[i], 0};
  }

  mmsghdr messages[batch_size];
  sockaddr_in names[batch_size];
  iovec parts[batch_size];
  control_buffer controls[batch_size];
};

asio::ip::address_v4 to_asio(address host) { return asio::ip::address_v4(host.bits); }

}  // namespace

struct udp_socket::state : std::enable_shared_from_this<state> {
  explicit state(event_loop& loop) : socket(loop.context()) {}

  int handle() { return socket.native_handle(); }
  void set_option(int level, int name, int value) { setsockopt(handle(), level, name, &value, sizeof value); }

  void await_datagrams() {
    socket.async_wait(asio::socket_base::wait_read, [self = shared_from_this()](std::error_code) {
      if (!self->socket.is_open()) return;
      // Two batches at most, so that acknowledgements and other sockets get their turn.
      if (self->receive_batch() == batch_size) self->receive_batch();
      self->on_ready();
      if (self->socket.is_open()) self->await_datagrams();
    });
  }

  int receive_batch() {
    thread_local const std::unique_ptr<std::byte[]> space(new std::byte[batch_size * max_datagram_size]);
    batch in;
    for (std::size_t i = 0; i < batch_size; ++i) in.set(i, &space[i * max_datagram_size], max_datagram_size);
    const int count = recvmmsg(handle(), in.messages, batch_size, MSG_DONTWAIT, nullptr);
    for (int i = 0; i < count; ++i) {
      const endpoint from{{ntohl(in.names[i].sin_addr.s_addr)}, ntohs(in.names[i].sin_port)};
      byte_view rest(&space[i * max_datagram_size], in.messages[i].msg_len);
      int each = static_cast<int>(rest.size());
      const auto* control = CMSG_FIRSTHDR(&in.messages[i].msg_hdr);
      if (control && control->cmsg_level == SOL_UDP && control->cmsg_type == UDP_GRO)
        std::memcpy(&each, CMSG_DATA(control), sizeof each);
      while (!rest.empty() && each > 0) {
        const auto datagram = rest.first(std::min<std::size_t>(each, rest.size()));
        on_datagram(from, datagram);
        rest = rest.subspan(datagram.size());
      }
    }
    return count;
  }

  void flush() {
    while (!blocked && sent_runs < runs.size()) {
      const int count = send_batch();
      if (count > 0) {
        sent_runs += count;
      } else if (errno == EAGAIN) {
        await_room();
      } else if (errno != EINTR) {
        // Some devices cannot segment. Otherwise the run is lost, as it might be on the way.
        if (errno == EIO) can_segment = false;
        ++sent_runs;
      }
    }
    if (blocked) return;
    runs.clear();
    queued = sent_runs = 0;
  }

  int send_batch() {
    batch out{};
    const auto count = std::min(batch_size, runs.size() - sent_runs);
    for (std::size_t i = 0; i < count; ++i) {
      const auto& next = runs[sent_runs + i];
      out.names[i] = {AF_INET, htons(next.to.port), {htonl(next.to.host.bits)}, {}};
      auto& message = out.set(i, &buffer[next.offset], next.bytes);
      const auto each = static_cast<std::uint16_t>(next.each);
      auto* control = CMSG_FIRSTHDR(&message);
      control->cmsg_len = CMSG_LEN(sizeof each);
      control->cmsg_level = SOL_UDP;
      control->cmsg_type = UDP_SEGMENT;
      std::memcpy(CMSG_DATA(control), &each, sizeof each);
      if (next.bytes == next.each) message.msg_controllen = 0;
    }
    return sendmmsg(handle(), out.messages, count, MSG_DONTWAIT);
  }

  void await_room() {
    blocked = true;
    socket.async_wait(asio::socket_base::wait_write, [self = shared_from_this()](std::error_code) {
      if (!self->socket.is_open()) return;
      self->blocked = false;
      self->flush();
      if (!self->blocked) self->on_ready();
    });
  }

  asio::basic_datagram_socket<asio::ip::udp, asio::io_context::executor_type> socket;
  std::function<void(endpoint, byte_view)> on_datagram;
  std::function<void()> on_ready;

  std::vector<std::byte> buffer;
  std::size_t queued = 0;
  std::vector<run> runs;
  std::size_t sent_runs = 0;
  bool blocked = false;
  bool can_segment = true;
};

udp_socket::udp_socket(event_loop& loop, endpoint local) : state_(std::make_shared<state>(loop)) {
  // Asio would open it without SOCK_CLOEXEC.
  const int handle = ::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (handle < 0) throw error(with_reason("cannot open a UDP socket", errno));
  state_->socket.assign(asio::ip::udp::v4(), handle);
  set_receive_buffer(wanted_buffer);
  state_->set_option(SOL_SOCKET, SO_SNDBUF, wanted_buffer);
  state_->set_option(SOL_SOCKET, SO_REUSEADDR, local.host.is_multicast());
  state_->set_option(SOL_UDP, UDP_GRO, 1);
  // By default a socket also gets what any other socket of the host has joined, on any interface.
  state_->set_option(IPPROTO_IP, IP_MULTICAST_ALL, 0);
  std::error_code failed;
  state_->socket.bind({to_asio(local.host), local.port}, failed);
  if (failed) throw error("cannot bind UDP port " + to_string(local) + ": " + failed.message());
}

udp_socket::~udp_socket() {
  std::error_code ignored;
  state_->socket.close(ignored);
}

std::unique_ptr<udp_socket> udp_socket::for_unicast(event_loop& loop, endpoint local) {
  return std::unique_ptr<udp_socket>(new udp_socket(loop, local));
}

std::unique_ptr<udp_socket> udp_socket::for_sending_multicast(event_loop& loop, address interface,
                                                              std::uint8_t time_to_live) {
  auto result = for_unicast(loop, {interface, 0});
  auto& self = *result->state_;
  std::error_code failed;
  self.socket.set_option(asio::ip::multicast::outbound_interface(to_asio(interface)), failed);
  if (!failed)
    self.socket.set_option(asio::ip::multicast::hops(interface.is_loopback() ? 0 : time_to_live), failed);
  if (failed) throw error("cannot multicast from " + to_string(interface) + ": " + failed.message());
  return result;
}

std::unique_ptr<udp_socket> udp_socket::for_group(event_loop& loop, address interface, endpoint group) {
  if (!group.host.is_multicast()) throw error(to_string(group.host) + " is not a multicast group");
  std::unique_ptr<udp_socket> result(new udp_socket(loop, group));
  std::error_code failed;
  result->state_->socket.set_option(asio::ip::multicast::join_group(to_asio(group.host), to_asio(interface)),
                                    failed);
  if (failed) throw error("cannot join " + to_string(group.host) + ": " + failed.message());
  return result;
}

void udp_socket::listen(std::function<void(endpoint, byte_view)> on_datagram,
                        std::function<void()> on_ready) {
  state_->on_datagram = std::move(on_datagram);
  state_->on_ready = std::move(on_ready);
  if (state_->on_datagram) state_->await_datagrams();
}

byte_span udp_socket::add_datagram(endpoint to, std::size_t size) {
  auto& self = *state_;
  if (self.buffer.size() < self.queued + size) self.buffer.resize(2 * (self.queued + size));
  const byte_span space(&self.buffer[self.queued], size);
  if (self.queued >= max_queued_bytes) return space;
  auto* last = self.runs.size() > self.sent_runs ? &self.runs.back() : nullptr;
  if (last && self.can_segment && last->to == to && last->each == size && size >= min_run_datagram &&
      last->bytes + size <= std::min(max_run_bytes, max_run_length * size))
    last->bytes += size;
  else
    self.runs.push_back({to, self.queued, size, size});
  self.queued += size;
  return space;
}

bool udp_socket::has_room() {
  auto& self = *state_;
  if (!self.runs.empty() && self.queued + self.runs.back().each > max_run_bytes) self.flush();
  return !self.blocked;
}

void udp_socket::flush() {
  if (!state_->runs.empty()) state_->flush();
}

void udp_socket::set_receive_buffer(std::size_t bytes) {
  state_->set_option(SOL_SOCKET, SO_RCVBUF, static_cast<int>(std::min<std::size_t>(bytes, INT_MAX / 2)));
}

std::size_t udp_socket::receive_capacity() const {
  asio::socket_base::receive_buffer_size granted;
  state_->socket.get_option(granted);
  // Asio reports half of what the kernel grants, which leaves the other half for its bookkeeping.
  return granted.value();
}

}  // namespace grp::multicast::detail
