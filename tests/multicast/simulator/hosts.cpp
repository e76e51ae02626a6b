#include <deque>

#include "multicast/protocol/receiver_session.hpp"
#include "multicast/protocol/sender_session.hpp"
#include "tests/multicast/simulator/network.hpp"

namespace grp::multicast::simulator {
namespace {

using namespace detail;

constexpr duration time_limit = 300s;
constexpr capacity stock_host{1472, 208 * 1024};

struct shared_state {
  network net;
  key secret{std::array<std::byte, key::size>{}};
  std::vector<block_ptr> payload{};
};

class receiver_host final : public station, block_sink {
 public:
  receiver_host(shared_state& shared, const host_plan& plan) : station(shared.net, plan), shared_(shared) {
    if (plan.restarts != forever) net_.time.at(plan.restarts, [this] { end_session(); });
  }

  bool has_exact_bytes() const { return complete_ && !mismatch_; }
  bool is_idle() const { return !session_; }
  /// The most that any run has stored.
  block_index most_stored() const { return most_stored_; }

 private:
  bool in_group() const override { return session_ && session_->wants_group(); }

  void on_packet(byte_view sealed) override {
    if (session_) {
      session_->on_packet(sealed, net_.time.clock());
    } else if (const auto offer = open_offer(shared_.secret, sealed)) {
      auto& random = net_.time.random;
      wire_.emplace(shared_.secret, *peek_salt(sealed),
                    identity{offer->member, static_cast<std::uint32_t>(random())}, *this, *this);
      session_.emplace(receiver_settings{*offer, network::address_of(0), random(), stock_host, {}}, *wire_,
                       static_cast<block_sink&>(*this), net_.time.clock());
    }
  }

  time_point on_poll() override {
    if (!session_) return never;
    const auto next = session_->poll(net_.time.clock());
    if (session_->ended()) end_session();
    return next;
  }

  void end_session() {
    session_.reset();
    close_all_links();
    ++run_;
  }

  void open() override { pushed_ = 0; }
  void push_loose(std::vector<std::byte>) override {}

  void push(block_ptr next) override {
    const auto expected = shared_.payload.at(pushed_++)->bytes();
    mismatch_ = mismatch_ || next->size() != expected.size() ||
                std::memcmp(next->bytes().data(), expected.data(), expected.size()) != 0;
    disk_free_ = std::max(disk_free_, net_.time.now()) + plan_.time_to_store_block;
    net_.time.at(disk_free_, [this, run = run_, stored = pushed_] {
      if (run != run_ || !is_up()) return;
      most_stored_ = std::max(most_stored_, stored);
      session_->on_consumed(stored, net_.time.clock());
      if (stored == shared_.payload.size()) {
        complete_ = true;
        session_->on_result({});
      }
      poll();
    });
  }

  shared_state& shared_;
  std::optional<secure_wire> wire_;
  std::optional<receiver_session> session_;
  int run_ = 0;
  block_index pushed_ = 0;
  block_index most_stored_ = 0;
  duration disk_free_{};
  bool complete_ = false;
  bool mismatch_ = false;
};

class sender_host final : public station, block_source, sender_events {
 public:
  sender_host(shared_state& shared, const scenario& plan, const std::deque<receiver_host>& receivers)
      : station(shared.net, plan.sender),
        shared_(shared),
        receivers_(receivers),
        wire_(shared.secret, {}, {}, *this, *this),
        session_(settings_for(plan), wire_, *this, *this, net_.time.clock()) {
    result_.receivers.resize(plan.receivers.size());
    poll_by({});
  }

  result take_result() {
    result_.sender_finished = session_.finished();
    result_.sender_wire_bytes = wire_bytes;
    result_.feedback_packets = session_.feedback_packets();
    return std::move(result_);
  }

 private:
  static sender_settings settings_for(const scenario& plan) {
    sender_settings settings;
    for (std::size_t i = 1; i <= plan.receivers.size(); ++i)
      settings.receivers.push_back(network::address_of(i));
    settings.size = plan.blocks;
    settings.via = plan.via;
    settings.max_bits_per_second = plan.max_bits_per_second;
    settings.multicast.group = {{0xefc00001}, 1};
    settings.multicast.parity = plan.parity;
    return settings;
  }

  void on_packet(byte_view sealed) override {
    if (!gone_) session_.on_packet(sealed, net_.time.clock());
  }

  time_point on_poll() override {
    if (gone_) return never;
    const auto next = session_.poll(net_.time.clock());
    gone_ = session_.finished();
    if (gone_) close_all_links();
    return next;
  }

  block_ptr fetch(block_index index) override {
    return index < shared_.payload.size() ? shared_.payload[index] : nullptr;
  }

  void on_outcome(std::size_t receiver, const status& outcome, transport via) override {
    auto& entry = result_.receivers[receiver];
    entry.outcome = outcome;
    entry.via = via;
    entry.outcome_at = result_.elapsed = net_.time.now();
  }

  void on_progress(block_index blocks) override {
    for (std::size_t i = 0; i < receivers_.size(); ++i)
      if (!result_.receivers[i].outcome && receivers_[i].most_stored() < blocks)
        result_.progress_was_early = true;
  }

  shared_state& shared_;
  const std::deque<receiver_host>& receivers_;
  secure_wire wire_;
  sender_session session_;
  result result_;
  bool gone_ = false;
};

block_ptr random_block(world& time, std::size_t smallest, std::size_t largest) {
  auto made = std::make_shared<block>(smallest + time.random() % (largest - smallest + 1));
  for (auto& byte : made->bytes()) byte = static_cast<std::byte>(time.random());
  return made;
}

}  // namespace

result run(const scenario& plan) {
  shared_state shared{{world(plan.seed), plan.shared_loss, {}}};
  for (std::size_t i = 0; i < plan.blocks; ++i)
    shared.payload.push_back(random_block(shared.net.time, plan.smallest_block, plan.largest_block));
  std::deque<receiver_host> receivers;
  sender_host sender(shared, plan, receivers);
  for (const auto& one : plan.receivers) receivers.emplace_back(shared, one);
  shared.net.time.run_until(time_limit);

  auto outcome = sender.take_result();
  for (std::size_t i = 0; i < receivers.size(); ++i) {
    outcome.receivers[i].has_exact_bytes = receivers[i].has_exact_bytes();
    outcome.receivers[i].session_ended = receivers[i].is_idle();
    outcome.receivers[i].dropped_packets = receivers[i].dropped_packets;
  }
  return outcome;
}

}  // namespace grp::multicast::simulator
