#include "groups/relay/outbound.hpp"

#include <lz4.h>
#include <lz4hc.h>

#include <algorithm>

#include "groups/node/workplace_state.hpp"
#include "groups/wire/parcel.hpp"
#include "groups/wire/sending.hpp"

namespace grp::detail {
namespace {

constexpr std::size_t max_transfers = 32;
constexpr std::size_t max_blocks_in_flight = 32;
/// How long a firewall that drops the transfers delays a parcel.
constexpr std::chrono::seconds transfer_timeout{3};

/// Below these sizes, the link is quicker than setting up a transfer.
bool is_worth_a_transfer(const bytes& piece, std::size_t receivers) {
  return piece.size() >= (receivers > 1 ? std::size_t{64} << 10 : std::size_t{8} << 20);
}

bytes compress(std::string_view block, bool thoroughly) {
  auto size = static_cast<int>(block.size());
  std::string packed(LZ4_compressBound(size), '\0');
  auto room = static_cast<int>(packed.size());
  packed.resize(thoroughly ? LZ4_compress_HC(block.data(), packed.data(), size, room, LZ4HC_CLEVEL_MIN)
                           : LZ4_compress_default(block.data(), packed.data(), size, room));
  return bytes{std::move(packed)};
}

}  // namespace

outbound::outbound(caf::actor_system& system, caf::actor_addr self, const network_options& options)
    : system_(system),
      self_(std::move(self)),
      interface_(options.interface),
      transport_(options.bulk_transport),
      place_(workplace::of(system)) {}

void outbound::add_peer(const caf::actor& relay, distance where) { peers_[relay.node()] = {relay, where}; }

void outbound::remove_peer(const caf::node_id& peer) {
  peers_.erase(peer);
  for (auto next = parcels_.begin(); next != parcels_.end();) forget_destination((next++)->first, peer);
}

std::optional<std::uint64_t> outbound::ship(const shipment& cargo) {
  std::vector<const shipment::item*> relayed;
  std::vector<caf::message> messages;
  for (const auto& x : cargo.items) {
    if (peers_.contains(x.member.node())) {
      relayed.push_back(&x);
      messages.push_back(x.message);
      continue;
    }
    // CAF reaches this member by a route that is no link of this node.
    deliver_request(cargo.group, x.member, x.request, caf::message{x.message});
    post(self_, cargo.group, delivered_atom_v, x.request);
  }
  if (relayed.empty()) return {};
  auto packed = pack(system_, messages);
  if (!packed) {
    for (const auto* x : relayed) fail_request(cargo.group, x->request, packed.error());
    return {};
  }
  std::map<caf::node_id, std::vector<addressee>> by_peer;
  for (std::size_t i = 0; i < relayed.size(); ++i) {
    const auto& x = *relayed[i];
    by_peer[x.member.node()].push_back({x.member, x.request, std::move(packed->contents[i])});
  }

  envelope cover{++last_parcel_, cargo.group};
  auto& pieces = packed->pieces;
  if (pieces[0].size() < parcel::min_piece_size) cover.enclosed = pieces[0];
  outgoing* parcel = nullptr;
  bool needs_key = false;
  if (pieces.size() > 1 || cover.enclosed.size() < pieces[0].size()) {
    for (const auto& x : pieces) {
      cover.labels.push_back({x.size(), digest_of(x.text())});
      needs_key |= is_worth_a_transfer(x, by_peer.size());
    }
    outgoing fresh{cargo.group.address(),
                   cargo.call,
                   multicast::key::generate(),
                   std::move(pieces),
                   place_->begin("transfer", "sending"),
                   cargo.farmed};
    parcel = &parcels_.emplace(cover.parcel, std::move(fresh)).first->second;
  }
  for (auto& [peer, addressees] : by_peer) {
    const auto& to = peers_.at(peer);
    if (parcel != nullptr) parcel->destinations[peer] = to;
    cover.addressees = std::move(addressees);
    cover.key = parcel != nullptr && needs_key && to.where == distance::near ? parcel->key.to_hex() : "";
    post(self_, to.relay, cover);
  }
  return needs_key ? std::optional{cover.parcel} : std::nullopt;
}

outbound::destination* outbound::find(std::uint64_t id, const caf::node_id& peer) {
  auto parcel = parcels_.find(id);
  if (parcel == parcels_.end()) return nullptr;
  auto found = parcel->second.destinations.find(peer);
  return found != parcel->second.destinations.end() ? &found->second : nullptr;
}

void outbound::on_wishes(const caf::node_id& peer, const wish_list& wishes) {
  auto* to = find(wishes.parcel, peer);
  if (to == nullptr || std::exchange(to->answered, true)) return;
  to->endpoint = multicast::endpoint::parse(wishes.endpoint);
  for (auto piece : wishes.pieces) {
    if (piece >= parcels_.at(wishes.parcel).pieces.size()) continue;
    to->endpoint ? to->wanted.push_back(piece) : to->queue.push_back(piece);
  }
  send_blocks(wishes.parcel, *to);
  start_if_all_ready(wishes.parcel);
}

void outbound::on_block_taken(std::uint64_t parcel, const caf::node_id& peer) {
  auto* to = find(parcel, peer);
  if (to == nullptr || to->blocks_in_flight == 0) return;
  --to->blocks_in_flight;
  // Only now is it clear that the transport failed, and not the peer.
  if (!to->detour.empty()) place_->internals().note_detour(std::exchange(to->detour, {}));
  send_blocks(parcel, *to);
  retire_if_done(parcel);
}

void outbound::on_missed(std::uint64_t parcel, std::uint32_t piece, const caf::node_id& peer,
                         const std::string& reason) {
  auto* to = find(parcel, peer);
  if (to == nullptr) return;
  to->queue.push_back(piece);
  to->detour = reason;
  send_blocks(parcel, *to);
}

void outbound::send_blocks(std::uint64_t id, destination& to) {
  // Between sites, bytes cost more than processor time, unless the time could have done the work instead.
  bool thoroughly = to.where == distance::far && !parcels_.at(id).farmed;
  for (; !to.queue.empty() && to.blocks_in_flight < max_blocks_in_flight; ++to.blocks_in_flight) {
    auto whole = parcels_.at(id).pieces.at(to.queue.front()).text();
    auto block = whole.substr(to.offset, link_block::max_size);
    post(self_, to.relay, link_block{id, to.queue.front(), compress(block, thoroughly)});
    to.offset += block.size();
    if (to.offset < whole.size()) continue;
    to.queue.pop_front();
    to.offset = 0;
  }
}

bool outbound::start_transfers(std::uint64_t parcel) {
  auto found = parcels_.find(parcel);
  if (found == parcels_.end()) return false;
  bool waiting = false;
  std::map<std::uint32_t, std::vector<destination*>> receivers;
  for (auto& [peer, x] : found->second.destinations) {
    waiting |= !x.answered;
    for (auto piece : std::exchange(x.wanted, {})) receivers[piece].push_back(&x);
  }
  for (const auto& [piece, all] : receivers) {
    bool worthwhile =
        is_worth_a_transfer(found->second.pieces[piece], all.size()) && found->second.running < max_transfers;
    if (worthwhile && transfer(parcel, piece, all)) continue;
    for (auto* x : all) x->queue.push_back(piece);
  }
  for (auto& entry : found->second.destinations) send_blocks(parcel, entry.second);
  retire_if_done(parcel);
  return waiting;
}

bool outbound::transfer(std::uint64_t id, std::uint32_t piece, const std::vector<destination*>& receivers) {
  std::vector<multicast::endpoint> endpoints;
  std::map<multicast::endpoint, caf::node_id> nodes;
  for (const auto* x : receivers) nodes[endpoints.emplace_back(*x->endpoint)] = x->relay.node();
  multicast::send_options options;
  options.name = std::to_string(piece);
  options.via = transport_;
  options.timeout = transfer_timeout;
  options.on_outcome = [self = self_, id, piece, nodes](const multicast::outcome& x) {
    if (!x.result.ok()) post({}, self, missed_atom_v, id, piece, nodes.at(x.receiver), to_string(x.result));
  };
  options.on_finished = [self = self_, id](const auto&) { post({}, self, finished_atom_v, id); };
  auto& parcel = parcels_.at(id);
  const auto& payload = parcel.pieces[piece];
  try {
    if (!sender_) sender_.emplace(multicast::sender_options{.interface = interface_, .group = {}});
    parcel.transfers.push_back(
        sender_->send({payload.data(), payload.owner()}, parcel.key, endpoints, options));
  } catch (const std::runtime_error& error) {
    place_->internals().note_detour(error.what());
    return false;
  }
  ++parcel.running;
  return true;
}

void outbound::on_finished(std::uint64_t parcel) {
  auto found = parcels_.find(parcel);
  if (found == parcels_.end()) return;
  --found->second.running;
  retire_if_done(parcel);
}

void outbound::abort(const caf::actor_addr& group, call_id call) {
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
  if (const auto& endpoint = gone.mapped().endpoint) {
    for (const auto& x : parcel.transfers) x.cancel(*endpoint);
  }
  start_if_all_ready(id);
}

void outbound::start_if_all_ready(std::uint64_t id) {
  const auto& all = parcels_.at(id).destinations;
  auto is_awaited = [](const auto& x) { return !x.second.answered && x.second.where == distance::near; };
  if (std::none_of(all.begin(), all.end(), is_awaited)) start_transfers(id);
}

void outbound::retire_if_done(std::uint64_t id) {
  const auto& parcel = parcels_.at(id);
  auto is_served = [](const auto& x) {
    return x.second.answered && x.second.wanted.empty() && x.second.blocks_in_flight == 0;
  };
  if (parcel.running == 0 && std::all_of(parcel.destinations.begin(), parcel.destinations.end(), is_served))
    parcels_.erase(id);
}

}  // namespace grp::detail
