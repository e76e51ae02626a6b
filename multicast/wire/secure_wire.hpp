#pragma once

#include <map>

#include "multicast/wire/cipher.hpp"
#include "multicast/wire/network.hpp"
#include "multicast/wire/replay_window.hpp"

namespace grp::multicast::detail {

/// How a packet travels. Each path has its own packet numbers.
enum class path : std::uint8_t { offer, group, direct, link };

/// What sealing adds to every packet but an offer:
///
///     format and path (1)  session (4)  member (2)  incarnation (4)  number (5)  ciphertext  tag (16)
///
/// An offer has the other 12 bytes of the salt after the number. The nonce is the header without the
/// session. The header and, for the direct and link paths, the addressee are authenticated.
inline constexpr std::size_t envelope_size = 32;

/// The session that a packet claims to belong to; nothing if it is not in this format at all.
std::optional<session_id> peek_session(byte_view sealed);

/// The salt, if the packet claims to be an offer.
std::optional<salt> peek_salt(byte_view sealed);

/// Returns the offer if it was sealed under `secret`.
std::optional<offer_packet> open_offer(const key& secret, byte_view sealed);

/// An authentic packet that has not been seen before.
struct arrival {
  path route{};
  member_id from{};
  packet_number number = 0;
  packet content;
};

/// Who is speaking. A restarted receiver counts its packets from 1 again, so it draws a new incarnation
/// to keep its nonces distinct.
struct identity {
  member_id member{};
  std::uint32_t incarnation = 0;
};

/// One member's end of a session: encrypts what it sends, and lets in only what is authentic and fresh.
class secure_wire {
 public:
  secure_wire(const key& secret, const salt& transfer_salt, identity self, datagram_outlet& datagrams,
              link_outlet& links);

  void send_offer(const offer_packet& offer);
  packet_number send_to_group(endpoint group, const packet& content);
  packet_number send_direct(const peer& to, const packet& content);
  /// The link must be ready.
  packet_number send_on_link(member_id to, const packet& content);

  /// Any bytes in the result are valid until the next call.
  std::optional<arrival> open(byte_view sealed);

  datagram_outlet& datagrams() { return datagrams_; }
  link_outlet& links() { return links_; }
  std::uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  packet_number send(path route, member_id to, endpoint where, const packet& content);

  cipher cipher_;
  salt salt_;
  identity self_;
  datagram_outlet& datagrams_;
  link_outlet& links_;
  std::array<packet_number, 4> last_sent_{};
  /// By path, member and incarnation.
  std::map<std::uint64_t, replay_window> windows_;
  std::vector<std::byte> outgoing_;
  std::vector<std::byte> incoming_;
  std::uint64_t bytes_sent_ = 0;
};

}  // namespace grp::multicast::detail
