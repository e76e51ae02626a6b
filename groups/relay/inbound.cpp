#include "groups/relay/inbound.hpp"

#include <algorithm>
#include <set>

#include <caf/sec.hpp>

#include "groups/wire/parcel.hpp"
#include "groups/wire/sending.hpp"

namespace grp::detail {

inbound::inbound(caf::actor_system& system, caf::proxy_registry* proxies, caf::actor_addr self,
                 multicast::address interface)
    : system_(system), proxies_(proxies), self_(std::move(self)), interface_(interface) {}

void inbound::on_envelope(const caf::actor_addr& sender, envelope x) {
  auto count = x.members.size();
  if (!x.group || x.pieces.empty() || x.requests.size() != count || x.contents.size() != count) return;
  auto& parcel = parcels_.emplace_back(incoming{sender, std::move(x)});
  if (auto key = multicast::key::from_hex(parcel.cover.key)) {
    const auto& pieces = parcel.cover.pieces;
    parcel.missing =
        std::count_if(pieces.begin(), pieces.end(), [](const bytes& y) { return y.size() == 0; });
    parcel.running = parcel.missing;
    std::string endpoint;
    try {
      if (!receiver_) start_receiver();
      parcel.key = receiver_->add_key(*key);
      endpoint = to_string(receiver_->local_endpoint());
    } catch (const multicast::error& error) {
      fail(parcel, error.what());
    }
    post(self_, sender, ready_atom_v, parcel.cover.parcel, endpoint);
  }
  advance();
}

void inbound::on_piece(multicast::key_id key, const std::string& name, bytes piece) {
  auto* parcel = find(key);
  if (parcel == nullptr || parcel->settled) return;
  auto& pieces = parcel->cover.pieces;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (name != std::to_string(i) || pieces[i].size() > 0) continue;
    pieces[i] = std::move(piece);
    --parcel->missing;
    return advance();
  }
}

void inbound::on_finished(multicast::key_id key, const std::string& failure) {
  auto* parcel = find(key);
  if (parcel == nullptr) return;
  --parcel->running;
  if (!failure.empty() && parcel->missing > 0) fail(*parcel, failure);
  advance();
}

void inbound::abort(const caf::actor_addr& sender, std::uint64_t parcel, const std::string& reason) {
  for (auto& x : parcels_) {
    if (x.sender == sender && x.cover.parcel == parcel) fail(x, reason);
  }
  advance();
}

void inbound::remove_peer(const caf::actor_addr& sender) {
  for (auto& x : parcels_) {
    if (x.sender == sender) fail(x, "the link closed");
  }
  advance();
}

void inbound::start_receiver() {
  multicast::receiver_options options;
  options.interface = interface_;
  options.on_payload = [self = self_](const multicast::transfer_info& info, std::vector<std::byte> payload) {
    auto owner = std::make_shared<const std::vector<std::byte>>(std::move(payload));
    post({}, self, piece_atom_v, static_cast<std::uint64_t>(info.key), info.name, bytes{*owner, owner});
  };
  options.on_finished = [self = self_](const multicast::transfer_info& info,
                                       const multicast::status& result) {
    post({}, self, finished_atom_v, static_cast<std::uint64_t>(info.key),
         result.ok() ? std::string{} : to_string(result));
  };
  receiver_.emplace(std::move(options));
}

inbound::incoming* inbound::find(multicast::key_id key) {
  auto found = std::find_if(parcels_.begin(), parcels_.end(), [key](const auto& x) { return x.key == key; });
  return found != parcels_.end() ? &*found : nullptr;
}

void inbound::fail(incoming& parcel, const std::string& reason) {
  parcel.running = 0;
  if (!parcel.settled) refuse(parcel, make_error(errc::dropped, "a multicast did not arrive: " + reason));
}

void inbound::refuse(incoming& parcel, const caf::error& error) {
  parcel.settled = true;
  for (auto request : parcel.cover.requests) fail_request(parcel.cover.group, request, error);
}

void inbound::deliver(incoming& parcel) {
  auto& cover = parcel.cover;
  auto messages = unpack(system_, proxies_, {std::move(cover.pieces), std::move(cover.contents)});
  if (!messages) return refuse(parcel, messages.error());
  parcel.settled = true;
  for (std::size_t i = 0; i < cover.members.size(); ++i) {
    if (!cover.members[i]) {
      fail_request(cover.group, cover.requests[i], caf::sec::request_receiver_down);
      continue;
    }
    send_request(caf::actor_cast<caf::strong_actor_ptr>(cover.group), cover.members[i], cover.requests[i],
                 std::move((*messages)[i]), nullptr);
    post(self_, cover.group, delivered_atom_v, cover.requests[i]);
  }
}

void inbound::advance() {
  std::set<caf::actor> held_up;
  for (auto next = parcels_.begin(); next != parcels_.end();) {
    auto& parcel = *next;
    if (!parcel.settled && parcel.missing == 0 && !held_up.contains(parcel.cover.group)) deliver(parcel);
    if (!parcel.settled) held_up.insert(parcel.cover.group);
    if (!parcel.settled || parcel.running > 0) {
      ++next;
      continue;
    }
    if (parcel.key) receiver_->remove_key(*parcel.key);
    next = parcels_.erase(next);
  }
}

}  // namespace grp::detail
