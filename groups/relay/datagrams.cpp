#include "groups/relay/datagrams.hpp"

#include <caf/actor_system.hpp>
#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/scoped_execution_unit.hpp>

#include "groups/wire/parcel.hpp"
#include "groups/wire/sending.hpp"

namespace grp::detail {
namespace {

constexpr std::size_t max_lanes = 16;

/// Members are named without handles, which would make each receiver watch the others' members.
struct datagram {
  std::uint64_t number = 0;
  caf::actor group;
  std::vector<std::tuple<caf::node_id, caf::actor_id, std::uint64_t>> requests;
  parcel load;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, datagram& x) {
  return f(x.number, x.group, x.requests, x.load.pieces, x.load.contents);
}

}  // namespace

datagrams::datagrams(caf::actor_system& system, caf::proxy_registry* proxies, caf::actor_addr self,
                     const network_options& options)
    : system_(system),
      proxies_(proxies),
      self_(std::move(self)),
      interface_(options.interface),
      transport_(options.bulk_transport) {}

void datagrams::add_peer(const caf::actor& relay) { peers_[relay.node()] = relay; }

void datagrams::remove_peer(const caf::node_id& peer) {
  for (auto next = lanes_.begin(); next != lanes_.end();) {
    auto current = next++;
    if (current->second.peers.contains(peer)) close(current->first);
  }
  peers_.erase(peer);
  forget_origins([&](const origin& x) { return x.sender.node() == peer; });
}

std::optional<std::uint64_t> datagrams::send(const shipment& cargo) {
  datagram packet{++last_number_, cargo.group, {}, {}};
  unconfirmed record{cargo.group, {}};
  std::set<caf::node_id> peers;
  std::vector<caf::message> messages;
  for (const auto& [member, request, message] : cargo.items) {
    messages.push_back(message);
    if (!peers_.contains(member.node())) return {};
    peers.insert(member.node());
    packet.requests.emplace_back(member.node(), member.id(), request);
    record.requests.emplace(member.node(), request);
  }
  auto* way = lane_to(peers);
  if (way == nullptr) return {};
  auto packed = pack(system_, messages);
  auto is_large = [](const bytes& x) { return x.size() > multicast::max_best_effort_size; };
  if (!packed || std::any_of(packed->pieces.begin(), packed->pieces.end(), is_large)) return {};
  packet.load = std::move(*packed);
  std::vector<char> data;
  if (caf::binary_serializer{system_, data}(packet) || data.size() > multicast::max_best_effort_size)
    return {};
  if (!way->channel->send(std::as_bytes(std::span{data}), multicast::delivery::best_effort)) return {};
  unconfirmed_.emplace(packet.number, std::move(record));
  return packet.number;
}

datagrams::lane* datagrams::lane_to(const std::set<caf::node_id>& peers) {
  for (auto& [channel, x] : lanes_) {
    if (x.peers == peers) return x.is_open ? &x : nullptr;
  }
  if (lanes_.size() >= max_lanes) close(lanes_.begin()->first);
  const auto& fresh = lanes_.emplace(++last_number_, lane{peers}).first->second;
  for (const auto& peer : peers)
    post(self_, peers_.at(peer), channel_atom_v, last_number_, fresh.key.to_hex());
  return nullptr;
}

void datagrams::on_accepted(const caf::node_id& peer, std::uint64_t channel, const std::string& endpoint) {
  auto found = lanes_.find(channel);
  auto address = multicast::endpoint::parse(endpoint);
  if (found == lanes_.end() || !address || found->second.channel) return;
  auto& way = found->second;
  way.endpoints[peer] = *address;
  if (way.endpoints.size() < way.peers.size()) return;
  std::vector<multicast::endpoint> receivers;
  receivers.reserve(way.endpoints.size());
  for (const auto& entry : way.endpoints) receivers.push_back(entry.second);
  auto report = [self = self_, channel](bool is_open) { post({}, self, channel_atom_v, channel, is_open); };
  multicast::send_options options;
  options.via = transport_;
  options.on_progress = [report](std::uint64_t) { report(true); };
  options.on_outcome = [report](const multicast::outcome&) { report(false); };
  try {
    if (!sender_) sender_.emplace(multicast::sender_options{.interface = interface_, .group = {}});
    // The channel is open once this one reliable message has reached everyone.
    std::ignore =
        way.channel.emplace(sender_->open_channel(way.key, receivers, options)).send(std::array{std::byte{}});
  } catch (const std::runtime_error&) {
    // The lane never opens, and its shipments go the reliable way.
  }
}

void datagrams::on_channel_state(std::uint64_t channel, bool is_open) {
  if (!lanes_.contains(channel)) return;
  if (!is_open) return close(channel);
  lanes_.at(channel).is_open = true;
}

void datagrams::close(std::uint64_t channel) {
  auto gone = lanes_.extract(channel);
  if (gone.mapped().channel) gone.mapped().channel->cancel();
  for (const auto& peer : gone.mapped().peers)
    post(self_, peers_.at(peer), channel_atom_v, channel, std::string{});
}

void datagrams::on_arrived(const caf::node_id& peer, std::uint64_t number) {
  auto found = unconfirmed_.find(number);
  if (found == unconfirmed_.end()) return;
  found->second.requests.erase(peer);
  if (found->second.requests.empty()) unconfirmed_.erase(found);
}

void datagrams::expire(std::uint64_t number) {
  auto late = unconfirmed_.extract(number);
  if (late.empty()) return;
  for (const auto& entry : late.mapped().requests)
    fail_request(late.mapped().group, entry.second,
                 make_error(errc::dropped, "a best-effort multicast was lost"));
}

void datagrams::on_offer(const caf::actor_addr& sender, std::uint64_t channel, const std::string& key) {
  auto secret = multicast::key::from_hex(key);
  if (!secret)
    return forget_origins([&](const origin& x) { return x.sender == sender && x.channel == channel; });
  multicast::receiver_options options;
  options.interface = interface_;
  options.on_message = [self = self_](const multicast::transfer_info& info, multicast::message x) {
    if (x.mode != multicast::delivery::best_effort) return;
    post({}, self, datagram_atom_v, static_cast<std::uint64_t>(info.key), bytes{std::move(x.bytes)});
  };
  try {
    if (!receiver_) receiver_.emplace(std::move(options));
    origins_[receiver_->add_key(*secret)] = {sender, channel};
    post(self_, sender, accept_atom_v, channel, to_string(receiver_->local_endpoint()));
  } catch (const std::runtime_error&) {
    // As above.
  }
}

void datagrams::forget_origins(const std::function<bool(const origin&)>& is_gone) {
  std::erase_if(origins_, [&](const auto& entry) {
    if (is_gone(entry.second)) receiver_->remove_key(entry.first);
    return is_gone(entry.second);
  });
}

void datagrams::on_datagram(multicast::key_id key, const bytes& content) {
  caf::scoped_execution_unit context{&system_};
  context.proxy_registry_ptr(proxies_);
  datagram packet;
  if (!origins_.contains(key) ||
      caf::binary_deserializer{&context, content.text().data(), content.size()}(packet))
    return;
  if (!packet.group || packet.load.pieces.empty()) return;
  auto messages = unpack(system_, proxies_, packet.load);
  if (!messages || messages->size() != packet.requests.size()) return;
  post(self_, origins_.at(key).sender, datagram_atom_v, packet.number);
  for (std::size_t i = 0; i < messages->size(); ++i) {
    const auto& [host, id, request] = packet.requests[i];
    if (host == system_.node())
      deliver_request(packet.group, system_.registry().get<caf::actor>(id), request,
                      std::move((*messages)[i]));
  }
}

}  // namespace grp::detail
