#include "groups/relay/outbound.hpp"

#include <algorithm>

#include "groups/wire/parcel.hpp"
#include "groups/wire/sending.hpp"

namespace grp::detail {
namespace {

/// A piece of up to a few packets goes in the envelope, since setting up a transfer takes as many.
constexpr std::size_t max_enclosed_size = 4096;

}  // namespace

outbound::outbound(caf::actor_system& system, caf::actor_addr self, const network_options& options)
    : system_(system),
      self_(std::move(self)),
      interface_(options.interface),
      transport_(options.bulk_transport) {}

void outbound::add_peer(const caf::actor& relay) { peers_[relay.node()] = relay; }

void outbound::remove_peer(const caf::node_id& peer) {
  peers_.erase(peer);
  for (auto next = parcels_.begin(); next != parcels_.end();) forget_destination((next++)->first, peer);
}

std::optional<std::uint64_t> outbound::ship(const shipment& cargo) {
  std::vector<std::size_t> relayed;
  std::vector<caf::message> messages;
  for (std::size_t i = 0; i < cargo.members.size(); ++i) {
    if (peers_.contains(cargo.members[i].node())) {
      relayed.push_back(i);
      messages.push_back(cargo.messages[i]);
      continue;
    }
    // CAF reaches this member by a route that is no link of this node.
    auto group = caf::actor_cast<caf::strong_actor_ptr>(cargo.group);
    send_request(group, cargo.members[i], cargo.requests[i], caf::message{cargo.messages[i]}, nullptr);
    post(self_, group, delivered_atom_v, cargo.requests[i]);
  }
  if (relayed.empty()) return {};
  auto packed = pack(system_, messages);
  if (!packed) {
    for (auto i : relayed) fail_request(cargo.group, cargo.requests[i], packed.error());
    return {};
  }

  auto id = ++last_parcel_;
  envelope blank{id, cargo.group, {}, {}, {}, std::vector<bytes>(packed->pieces.size()), {}};
  if (packed->pieces[0].size() <= max_enclosed_size) std::swap(blank.pieces[0], packed->pieces[0]);
  outgoing* parcel = nullptr;
  if (packed->pieces.size() > 1 || packed->pieces[0].size() > 0) {
    outgoing fresh{cargo.group.address(), cargo.call, multicast::key::generate(), std::move(packed->pieces)};
    parcel = &parcels_.emplace(id, std::move(fresh)).first->second;
    blank.key = parcel->key.to_hex();
  }
  std::map<caf::node_id, envelope> envelopes;
  for (std::size_t k = 0; k < relayed.size(); ++k) {
    const auto& member = cargo.members[relayed[k]];
    auto& x = envelopes.try_emplace(member.node(), blank).first->second;
    x.members.push_back(member);
    x.requests.push_back(cargo.requests[relayed[k]]);
    x.contents.push_back(std::move(packed->contents[k]));
  }
  for (auto& [peer, x] : envelopes) {
    if (parcel != nullptr) parcel->destinations[peer] = {peers_[peer]};
    post(self_, peers_[peer], std::move(x));
  }
  return parcel != nullptr ? std::optional{id} : std::nullopt;
}

void outbound::on_ready(std::uint64_t parcel, const caf::node_id& peer, const std::string& endpoint) {
  auto found = parcels_.find(parcel);
  if (found == parcels_.end() || !found->second.destinations.contains(peer)) return;
  auto address = multicast::endpoint::parse(endpoint);
  if (!address) return forget_destination(parcel, peer);
  found->second.destinations[peer].endpoint = address;
  start_if_all_ready(parcel);
}

bool outbound::start_transfers(std::uint64_t parcel) {
  auto found = parcels_.find(parcel);
  if (found == parcels_.end()) return false;
  bool waiting = false;
  std::map<multicast::endpoint, caf::actor> relays;
  for (auto& [peer, x] : found->second.destinations) {
    waiting |= !x.endpoint;
    if (x.endpoint && !std::exchange(x.started, true)) relays[*x.endpoint] = x.relay;
  }
  if (!relays.empty()) transfer(parcel, found->second, relays);
  retire_if_done(parcel);
  return waiting;
}

void outbound::transfer(std::uint64_t id, outgoing& parcel,
                        const std::map<multicast::endpoint, caf::actor>& relays) {
  std::vector<multicast::endpoint> receivers;
  receivers.reserve(relays.size());
  for (const auto& entry : relays) receivers.push_back(entry.first);
  multicast::send_options options;
  options.via = transport_;
  options.on_outcome = [self = self_, id, relays](const multicast::outcome& x) {
    if (!x.result.ok()) post(self, relays.at(x.receiver), abort_atom_v, id, to_string(x.result));
  };
  options.on_finished = [self = self_, id](const auto&) { post({}, self, finished_atom_v, id); };
  try {
    if (!sender_) {
      multicast::sender_options local;
      local.interface = interface_;
      sender_.emplace(local);
    }
    for (std::size_t i = 0; i < parcel.pieces.size(); ++i) {
      const auto& piece = parcel.pieces[i];
      if (piece.size() == 0) continue;
      options.name = std::to_string(i);
      parcel.transfers.push_back(
          sender_->send({piece.data(), piece.owner()}, parcel.key, receivers, options));
      ++parcel.running;
    }
  } catch (const multicast::error& error) {
    for (const auto& entry : relays) post(self_, entry.second, abort_atom_v, id, std::string{error.what()});
  }
}

void outbound::on_finished(std::uint64_t parcel) {
  auto found = parcels_.find(parcel);
  if (found == parcels_.end()) return;
  --found->second.running;
  retire_if_done(parcel);
}

void outbound::abort(const caf::actor_addr& group, std::uint64_t call) {
  std::erase_if(parcels_, [&](const auto& entry) {
    const auto& parcel = entry.second;
    if (parcel.group != group || parcel.call != call) return false;
    for (const auto& x : parcel.transfers) x.cancel();
    for (const auto& x : parcel.destinations) {
      post(self_, x.second.relay, abort_atom_v, entry.first, std::string{"it is no longer needed"});
    }
    return true;
  });
}

void outbound::forget_destination(std::uint64_t id, const caf::node_id& peer) {
  auto& parcel = parcels_.at(id);
  auto gone = parcel.destinations.extract(peer);
  if (gone.empty()) return;
  if (gone.mapped().started) {
    for (const auto& x : parcel.transfers) x.cancel(*gone.mapped().endpoint);
  }
  start_if_all_ready(id);
}

void outbound::start_if_all_ready(std::uint64_t id) {
  const auto& all = parcels_.at(id).destinations;
  if (std::all_of(all.begin(), all.end(), [](const auto& x) { return x.second.endpoint.has_value(); })) {
    start_transfers(id);
  }
}

void outbound::retire_if_done(std::uint64_t id) {
  const auto& parcel = parcels_.at(id);
  const auto& all = parcel.destinations;
  if (parcel.running == 0 &&
      std::all_of(all.begin(), all.end(), [](const auto& x) { return x.second.started; })) {
    parcels_.erase(id);
  }
}

}  // namespace grp::detail
