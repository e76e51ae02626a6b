#include "groups/relay/relay.hpp"

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/proxy_registry.hpp>

#include "groups/relay/datagrams.hpp"
#include "groups/relay/inbound.hpp"
#include "groups/relay/outbound.hpp"

namespace grp::detail {
namespace {

/// How long a transfer waits for a slow peer before it starts without it. That peer gets one of its own.
constexpr std::chrono::milliseconds muster_time{100};

class relay final : public caf::event_based_actor {
 public:
  relay(caf::actor_config& config, caf::proxy_registry* proxies, const network_options& options)
      : event_based_actor(config),
        outbound_(std::in_place, system(), address(), options),
        inbound_(std::in_place, system(), proxies, address(), options.interface),
        datagrams_(std::in_place, system(), proxies, address(), options) {}

  const char* name() const override { return "grp.relay"; }

  caf::behavior make_behavior() override {
    set_down_handler([this](scheduled_actor*, caf::down_msg& x) {
      outbound_->remove_peer(x.source.node());
      inbound_->remove_peer(x.source);
      datagrams_->remove_peer(x.source.node());
    });
    return {
        [this](hello_atom, const caf::actor& peer, distance where) {
          if (!peer) return;
          monitor(peer);
          outbound_->add_peer(peer, where);
          if (where == distance::near) datagrams_->add_peer(peer);
        },
        // Sending.
        [this](const shipment& cargo) {
          if (auto number = cargo.reliable ? std::nullopt : datagrams_->send(cargo))
            delayed_anon_send(this, datagrams::patience, expired_atom_v, *number);
          else if (auto parcel = outbound_->ship(cargo))
            delayed_anon_send(this, muster_time, caf::tick_atom_v, *parcel);
        },
        [this](const wish_list& x) { outbound_->on_wishes(sender().node(), x); },
        [this](taken_atom, std::uint64_t parcel) { outbound_->on_block_taken(parcel, sender().node()); },
        [this](missed_atom, std::uint64_t parcel, std::uint32_t piece, const caf::node_id& peer,
               const std::string& reason) { outbound_->on_missed(parcel, piece, peer, reason); },
        [this](caf::tick_atom, std::uint64_t parcel) {
          if (outbound_->start_transfers(parcel))
            delayed_anon_send(this, muster_time, caf::tick_atom_v, parcel);
        },
        [this](finished_atom, std::uint64_t parcel) { outbound_->on_finished(parcel); },
        [this](abort_atom, call_id call) { outbound_->abort(sender(), call); },
        // Receiving.
        [this](const envelope& x) { inbound_->on_envelope(sender(), x); },
        [this](const link_block& x) { inbound_->on_block(sender(), x); },
        [this](piece_atom, std::uint64_t key, const std::string& name, const bytes& piece) {
          inbound_->on_piece(multicast::key_id{key}, name, piece);
        },
        [this](finished_atom, std::uint64_t key, const std::string& name) {
          inbound_->on_finished(multicast::key_id{key}, name);
        },
        [this](abort_atom, std::uint64_t parcel, const std::string& reason) {
          inbound_->abort(sender(), parcel, reason);
        },
        // Best effort.
        [this](channel_atom, std::uint64_t channel, const std::string& key) {
          datagrams_->on_offer(sender(), channel, key);
        },
        [this](accept_atom, std::uint64_t channel, const std::string& endpoint) {
          datagrams_->on_accepted(sender().node(), channel, endpoint);
        },
        [this](channel_atom, std::uint64_t channel, bool is_open) {
          datagrams_->on_channel_state(channel, is_open);
        },
        [this](datagram_atom, std::uint64_t key, const bytes& content) {
          datagrams_->on_datagram(multicast::key_id{key}, content);
        },
        [this](datagram_atom, std::uint64_t number) { datagrams_->on_arrived(sender().node(), number); },
        [this](expired_atom, std::uint64_t number) { datagrams_->expire(number); },
    };
  }

  void on_exit() override {
    outbound_.reset();
    inbound_.reset();
    datagrams_.reset();
  }

 private:
  caf::actor_addr sender() { return caf::actor_cast<caf::actor_addr>(current_sender()); }

  std::optional<outbound> outbound_;
  std::optional<inbound> inbound_;
  std::optional<datagrams> datagrams_;
};

}  // namespace

caf::actor spawn_relay(caf::actor_system& system, caf::proxy_registry* proxies,
                       const network_options& options) {
  return system.spawn<relay>(proxies, options);
}

}  // namespace grp::detail
