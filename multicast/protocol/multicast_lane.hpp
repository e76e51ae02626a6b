#pragma once

#include <map>

#include "multicast/protocol/congestion_window.hpp"
#include "multicast/protocol/lane.hpp"

namespace grp::multicast::detail {

/// The smallest datagram that holds a shard of `min_shard_size`.
inline constexpr std::size_t min_datagram_size = min_shard_size + data_header_size + envelope_size;

struct multicast_settings {
  endpoint group;
  std::size_t datagram_size = 1472;
  /// Without parity, the sender repairs its children as any other head does.
  bool parity = true;
};

/// Multicasts each block once. The sender's own children are repaired with multicast parity, which
/// mends most losses further down the tree too; the repair heads see to the rest.
class multicast_lane final : public lane {
 public:
  multicast_lane(const lane_context& context, const multicast_settings& settings);

  /// Makes allowance for a receiver that is to join. Returns false if the datagrams are too large for it,
  /// which can only be changed before the first is sent.
  bool admit(const capacity& receiver);

  std::size_t shard_size() const { return settings_.datagram_size - data_header_size - envelope_size; }

  /// Ticks often, so that receivers find out quickly whether multicast reaches them.
  void set_probing(bool on) { probing_ = on; }

  void send_to_group(const packet& content, time_point now);

  void on_ack(member_id from, const ack_packet& ack, time_point now) override;

 private:
  std::optional<member_id> send(agenda& plan, const summary& members) override;
  holdup send_data(agenda& plan);
  void send_shard(data_packet data, time_point now);

  /// Returns false if parity cannot meet the request.
  bool send_parity(const repair_request& request, packet_number seen, time_point now);

  multicast_settings settings_;
  std::size_t socket_bytes_ = SIZE_MAX;
  congestion_window window_;
  block_index next_block_ = 0;
  std::size_t next_shard_ = 0;
  /// The packet numbers of the parity shards sent for each block, in order.
  std::map<block_index, std::vector<packet_number>> parity_sent_;
  backoff tick_;
  bool probing_ = true;
};

}  // namespace grp::multicast::detail
