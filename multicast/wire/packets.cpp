#include "multicast/wire/packets.hpp"

#include <algorithm>
#include <limits>
#include <type_traits>

namespace grp::multicast::detail {
namespace {

// Each list of fields serves both directions. One-byte integers are written as they are, wider ones as
// LEB128; strings and vectors follow their length; a byte_view takes the rest of the packet.

void fields(auto& io, address& x) { io(x.bits); }
void fields(auto& io, endpoint& x) { io(x.host, x.port); }
void fields(auto& io, status& x) { io(x.code, x.detail); }
void fields(auto& io, capacity& x) { io(x.datagram_size, x.socket_bytes); }
void fields(auto& io, condition& x) { io(x.hears_group, x.stuck, x.silent_children); }
void fields(auto& io, peer& x) { io(x.member, x.joined, x.where, x.fabric_address); }
void fields(auto& io, spread& x) { io(x.low, x.high, x.laggard); }
void fields(auto& io, summary& x) { io(x.roll, x.seen, x.consumed, x.loss); }
void fields(auto& io, repair_request& x) { io(x.block, x.shards); }
void fields(auto& io, close_packet& x) { io(x.reason); }
void fields(auto& io, tick_packet& x) { io(x.sent, x.floor, x.sender_quiet_ms); }
void fields(auto& io, loose_packet& x) { io(x.serial, x.size, x.offset, x.bytes); }
void fields(auto& io, offer_packet& x) {
  io(x.member, x.addressee, x.group, x.fabric_provider, x.name, x.size, x.timeout_ms);
}
void fields(auto& io, report_packet& x) {
  io(x.challenge, x.serial, x.wants_reply, x.epoch, x.position, x.limits, x.fabric_address, x.state,
     x.result);
}
void fields(auto& io, assignment_packet& x) {
  io(x.challenge, x.serial, x.epoch, x.wants_reply, x.lane, x.floor, x.shard_size, x.parent, x.children);
}
void fields(auto& io, data_packet& x) {
  io(x.block, x.block_size, x.shard, x.above_floor, x.stride_log, x.bytes);
}
void fields(auto& io, ack_packet& x) {
  io(x.lane, x.group_seen, x.parent_seen, x.needed, x.subtree, x.requests);
}

template <class T>
concept scalar = std::is_integral_v<T> || std::is_enum_v<T>;

template <class T>
concept sequence = requires(T x) {
  x.resize(0);
};

class writer {
 public:
  explicit writer(std::vector<std::byte>& out) : out_(out) {}

  void operator()(const auto&... values) { (write(values), ...); }

 private:
  template <class T>
  void write(const T& value) {
    if constexpr (scalar<T>) {
      write_number(static_cast<std::uint64_t>(value), sizeof(T));
    } else if constexpr (sequence<T>) {
      write(value.size());
      for (const auto& element : value) write(element);
    } else {
      fields(*this, const_cast<T&>(value));
    }
  }

  template <class T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }

  void write(byte_view bytes) { out_.insert(out_.end(), bytes.begin(), bytes.end()); }

  [[gnu::noinline]] void write_number(std::uint64_t number, std::size_t width) {
    for (; width > 1 && number >= 0x80; number >>= 7) out_.push_back(static_cast<std::byte>(number | 0x80));
    out_.push_back(static_cast<std::byte>(number));
  }

  std::vector<std::byte>& out_;
};

class reader {
 public:
  explicit reader(byte_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (read(values), ...); }

  bool read_exactly() const { return ok_ && rest_.empty(); }

 private:
  template <class T>
  void read(T& value) {
    if constexpr (scalar<T>) {
      value = static_cast<T>(read_number(sizeof(T)));
    } else if constexpr (sequence<T>) {
      // An element takes at least a byte, which bounds what a wrong length can allocate.
      const auto count = read_number(sizeof(std::uint64_t));
      ok_ = ok_ && count <= rest_.size();
      value.resize(ok_ ? count : 0);
      for (auto& element : value) read(element);
    } else {
      fields(*this, value);
    }
  }

  template <class T>
  void read(std::optional<T>& value) {
    if (read_number(1) == 0) return;
    value = T{};
    read(*value);
  }

  void read(byte_view& bytes) {
    bytes = rest_;
    rest_ = {};
  }

  std::uint64_t read_number(std::size_t width) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = std::to_integer<std::uint64_t>(rest_.front());
      rest_ = rest_.subspan(1);
      if (width == 1) return byte;
      number |= (byte & 0x7f) << shift;
      if (byte >= 0x80) continue;
      ok_ = ok_ && (width == 8 || number >> (8 * width) == 0);
      return number;
    }
    ok_ = false;
    return 0;
  }

  byte_view rest_;
  bool ok_ = true;
};

template <std::size_t Index = 0>
std::optional<packet> decode_as(std::size_t kind, byte_view bytes) {
  if constexpr (Index < std::variant_size_v<packet>) {
    if (kind != Index) return decode_as<Index + 1>(kind, bytes);
    std::variant_alternative_t<Index, packet> value;
    reader input(bytes);
    input(value);
    if (input.read_exactly()) return value;
  }
  return {};
}

}  // namespace

void encode(const packet& value, std::vector<std::byte>& out) {
  out.assign(1, static_cast<std::byte>(value.index()));
  std::visit(writer(out), value);
}

std::optional<packet> decode(byte_view bytes) {
  if (bytes.empty()) return {};
  return decode_as(std::to_integer<std::size_t>(bytes.front()), bytes.subspan(1));
}

}  // namespace grp::multicast::detail
