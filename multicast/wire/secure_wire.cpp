#include "multicast/wire/secure_wire.hpp"

#include <cstring>

namespace grp::multicast::detail {
namespace {

/// The upper six bits of the first byte. They change with the protocol's version.
constexpr std::uint8_t format_mark = 0xc4;
constexpr std::size_t session_at = 1, member_at = 5, incarnation_at = 7, number_at = 11, salt_at = 16;
constexpr std::size_t session_size = member_at - session_at;
constexpr packet_number max_packet_number = (packet_number{1} << 40) - 1;

constexpr std::size_t header_size(path route) {
  return route == path::offer ? salt_at + salt{}.size() - session_size : salt_at;
}

std::uint64_t load(byte_view bytes, std::size_t begin, std::size_t end) {
  std::uint64_t value = 0;
  while (end-- > begin) value = value << 8 | std::to_integer<std::uint64_t>(bytes[end]);
  return value;
}

void store(byte_span bytes, std::size_t begin, std::size_t end, std::uint64_t value) {
  for (; begin < end; value >>= 8) bytes[begin++] = static_cast<std::byte>(value);
}

path route_of(byte_view sealed) { return static_cast<path>(load(sealed, 0, 1) & 3); }

/// The nonce and the associated data that follow from a header.
struct binding {
  binding(byte_view sealed, member_id addressee) {
    const auto route = route_of(sealed);
    unique[0] = sealed[0];
    std::memcpy(&unique[1], &sealed[member_at], salt_at - member_at);
    std::memcpy(associated.data(), sealed.data(), header_size(route));
    if (route == path::direct || route == path::link)
      store(associated, 30, 32, static_cast<std::uint16_t>(addressee));
  }

  nonce unique{};
  std::array<std::byte, 32> associated{};
};

std::optional<packet> unseal(cipher& with, byte_view sealed, member_id self, std::vector<std::byte>& plain) {
  if (!peek_session(sealed)) return {};
  const auto body = sealed.subspan(header_size(route_of(sealed)));
  const auto size = body.size() - cipher::tag_size;
  if (plain.size() < size) plain.resize(size);
  const binding bound(sealed, self);
  if (!with.open(bound.unique, bound.associated, body, {plain.data(), size})) return {};
  return decode({plain.data(), size});
}

}  // namespace

std::optional<session_id> peek_session(byte_view sealed) {
  if (sealed.empty() || (load(sealed, 0, 1) & ~3U) != format_mark) return {};
  if (sealed.size() <= header_size(route_of(sealed)) + cipher::tag_size) return {};
  return static_cast<session_id>(load(sealed, session_at, member_at));
}

std::optional<salt> peek_salt(byte_view sealed) {
  if (!peek_session(sealed) || route_of(sealed) != path::offer) return {};
  salt result;
  std::memcpy(result.data(), &sealed[session_at], session_size);
  std::memcpy(&result[session_size], &sealed[salt_at], result.size() - session_size);
  return result;
}

std::optional<offer_packet> open_offer(const key& secret, byte_view sealed) {
  const auto transfer_salt = peek_salt(sealed);
  if (!transfer_salt) return {};
  cipher with(secret, *transfer_salt);
  std::vector<std::byte> plain;
  auto content = unseal(with, sealed, {}, plain);
  if (!content || !std::holds_alternative<offer_packet>(*content)) return {};
  return std::get<offer_packet>(std::move(*content));
}

secure_wire::secure_wire(const key& secret, const salt& transfer_salt, identity self,
                         datagram_outlet& datagrams, link_outlet& links)
    : cipher_(secret, transfer_salt),
      salt_(transfer_salt),
      self_(self),
      datagrams_(datagrams),
      links_(links) {}

void secure_wire::send_offer(const offer_packet& offer) { send(path::offer, {}, offer.addressee, offer); }

packet_number secure_wire::send_to_group(endpoint group, const packet& content) {
  return send(path::group, {}, group, content);
}

packet_number secure_wire::send_direct(const peer& to, const packet& content) {
  return send(path::direct, to.member, to.where, content);
}

packet_number secure_wire::send_on_link(member_id to, const packet& content) {
  return send(path::link, to, {}, content);
}

packet_number secure_wire::send(path route, member_id to, endpoint where, const packet& content) {
  auto& number = last_sent_[static_cast<std::size_t>(route)];
  // Falling silent ends the session by timeout; reusing a nonce would give away the key.
  if (number == max_packet_number) return number;
  encode(content, outgoing_);
  const auto size = header_size(route) + outgoing_.size() + cipher::tag_size;
  const auto sealed = route == path::link ? links_.add_frame(to, size) : datagrams_.add_datagram(where, size);
  store(sealed, 0, session_at, format_mark | static_cast<std::uint8_t>(route));
  std::memcpy(&sealed[session_at], salt_.data(), session_size);
  store(sealed, member_at, incarnation_at, static_cast<std::uint16_t>(self_.member));
  store(sealed, incarnation_at, number_at, self_.incarnation);
  store(sealed, number_at, salt_at, ++number);
  std::memcpy(&sealed[salt_at], &salt_[session_size], header_size(route) - salt_at);
  const binding bound(sealed, to);
  cipher_.seal(bound.unique, bound.associated, outgoing_, sealed.subspan(header_size(route)));
  bytes_sent_ += size;
  return number;
}

std::optional<arrival> secure_wire::open(byte_view sealed) {
  auto content = unseal(cipher_, sealed, self_.member, incoming_);
  if (!content) return {};
  const auto origin = load(sealed, member_at, number_at) << 8 | load(sealed, 0, 1);
  const auto number = load(sealed, number_at, salt_at);
  if (!windows_[origin].admit(number)) return {};
  return arrival{route_of(sealed), static_cast<member_id>(load(sealed, member_at, incarnation_at)), number,
                 std::move(*content)};
}

}  // namespace grp::multicast::detail
