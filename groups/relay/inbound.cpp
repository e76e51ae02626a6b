#include "groups/relay/inbound.hpp"

#include <lz4.h>

#include <algorithm>

#include <fmt/core.h>

#include "groups/wire/parcel.hpp"
#include "groups/wire/sending.hpp"

namespace grp::detail {

inbound::inbound(caf::actor_system& system, caf::proxy_registry* proxies, caf::actor_addr self,
                 multicast::address interface)
    : system_(system),
      proxies_(proxies),
      self_(std::move(self)),
      interface_(interface),
      place_(workplace::of(system)) {}

void inbound::on_envelope(const caf::actor_addr& sender, envelope x) {
  if (!x.group) return;
  auto& parcel = parcels_.emplace_back(incoming{sender, std::move(x)});
  parcel.pieces.resize(std::max<std::size_t>(parcel.cover.labels.size(), 1));
  parcel.pieces[0] = parcel.cover.enclosed;
  if (!parcel.cover.labels.empty()) ask_for_pieces(parcel);
  advance();
}

void inbound::ask_for_pieces(incoming& parcel) {
  const auto& labels = parcel.cover.labels;
  wish_list wishes{parcel.cover.parcel, {}, {}};
  std::uint64_t size = 0;
  auto most = place_->memory_limit() > 0 ? place_->memory_limit() / 2 : parcel::max_piece_size;
  if (std::any_of(labels.begin(), labels.end(), [most](auto& x) { return x.size > most; }))
    fail(parcel, fmt::format("{} takes at most {} bytes", place_->node_name(), most));
  for (std::uint32_t i = 0; i < labels.size() && !parcel.settled; ++i) {
    if (auto kept = place_->recall<bytes>(labels[i].content)) parcel.pieces[i] = *kept;
    if (parcel.pieces[i].size() == labels[i].size) continue;
    parcel.missing[i];
    wishes.pieces.push_back(i);
    size += labels[i].size;
  }
  if (size > 0) parcel.receiving = place_->begin("transfer", fmt::format("receiving {} bytes", size));
  if (auto key = multicast::key::from_hex(parcel.cover.key); key && size > 0) {
    try {
      if (!receiver_) start_receiver();
      parcel.key = receiver_->add_key(*key);
      wishes.endpoint = to_string(receiver_->local_endpoint());
    } catch (const std::runtime_error&) {
      // The link carries the pieces instead.
    }
  }
  post(self_, parcel.sender, std::move(wishes));
}

void inbound::accept(incoming& parcel, std::uint32_t piece, bytes content) {
  const auto& label = parcel.cover.labels[piece];
  // A file that changed on its way must not stand in the cache for the one that was announced.
  if (digest_of(content.text()) != label.content) return fail(parcel, "it changed while it was sent");
  place_->keep(label.content, std::make_shared<const bytes>(content), content.size());
  parcel.pieces[piece] = std::move(content);
  parcel.missing.erase(piece);
}

void inbound::on_piece(multicast::key_id key, const std::string& name, bytes piece) {
  auto* parcel = find(key);
  if (parcel == nullptr) return;
  auto is_named = [&](const auto& x) { return std::to_string(x.first) == name; };
  auto found = std::find_if(parcel->missing.begin(), parcel->missing.end(), is_named);
  if (found == parcel->missing.end()) return;
  parcel->running.insert(name);
  accept(*parcel, found->first, std::move(piece));
  advance();
}

void inbound::on_finished(multicast::key_id key, const std::string& name) {
  if (auto* parcel = find(key)) parcel->running.erase(name);
  advance();
}

void inbound::on_block(const caf::actor_addr& sender, const link_block& block) {
  post(self_, sender, taken_atom_v, block.parcel);
  auto is_meant = [&](const incoming& x) { return x.sender == sender && x.cover.parcel == block.parcel; };
  auto parcel = std::find_if(parcels_.begin(), parcels_.end(), is_meant);
  if (parcel == parcels_.end() || !parcel->missing.contains(block.piece)) return;
  auto& text = parcel->missing[block.piece];
  auto whole = parcel->cover.labels[block.piece].size;
  auto size = static_cast<int>(std::min(whole - text.size(), link_block::max_size));
  try {
    text.reserve(whole);
    text.resize(text.size() + size);
    auto packed = block.packed.text();
    if (LZ4_decompress_safe(packed.data(), &text[text.size() - size], static_cast<int>(packed.size()),
                            size) != size) {
      fail(*parcel, "it was damaged");
    } else if (text.size() == whole) {
      accept(*parcel, block.piece, bytes{std::move(text)});
    }
  } catch (const std::bad_alloc&) {
    fail(*parcel, "there is not enough memory");
  }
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
    post({}, self, piece_atom_v, static_cast<std::uint64_t>(info.key), info.name, bytes{std::move(payload)});
  };
  options.on_finished = [self = self_](const multicast::transfer_info& info, const multicast::status&) {
    post({}, self, finished_atom_v, static_cast<std::uint64_t>(info.key), info.name);
  };
  receiver_.emplace(std::move(options));
}

inbound::incoming* inbound::find(multicast::key_id key) {
  auto found = std::find_if(parcels_.begin(), parcels_.end(), [key](const auto& x) { return x.key == key; });
  return found != parcels_.end() ? &*found : nullptr;
}

void inbound::fail(incoming& parcel, const std::string& reason) {
  parcel.running.clear();
  if (!parcel.settled) refuse(parcel, make_error(errc::dropped, "a multicast did not arrive: " + reason));
}

void inbound::refuse(incoming& parcel, const caf::error& error) {
  parcel.settled = true;
  parcel.missing.clear();
  for (const auto& x : parcel.cover.addressees) fail_request(parcel.cover.group, x.request, error);
}

void inbound::deliver(incoming& parcel) {
  auto& cover = parcel.cover;
  parcel.receiving = {};
  detail::parcel whole{std::move(parcel.pieces), {}};
  for (auto& x : cover.addressees) whole.contents.push_back(std::move(x.contents));
  auto messages = unpack(system_, proxies_, whole);
  if (!messages) return refuse(parcel, messages.error());
  parcel.settled = true;
  for (std::size_t i = 0; i < cover.addressees.size(); ++i) {
    const auto& to = cover.addressees[i];
    deliver_request(cover.group, to.member, to.request, std::move((*messages)[i]));
    post(self_, cover.group, delivered_atom_v, to.request);
  }
}

void inbound::advance() {
  std::set<caf::actor> held_up;
  for (auto next = parcels_.begin(); next != parcels_.end();) {
    auto& parcel = *next;
    if (!parcel.settled && parcel.missing.empty() && !held_up.contains(parcel.cover.group)) deliver(parcel);
    if (!parcel.settled) held_up.insert(parcel.cover.group);
    if (!parcel.settled || !parcel.running.empty()) {
      ++next;
      continue;
    }
    if (parcel.key) receiver_->remove_key(*parcel.key);
    next = parcels_.erase(next);
  }
}

}  // namespace grp::detail
