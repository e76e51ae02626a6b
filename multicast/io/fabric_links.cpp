#include <algorithm>
#include <deque>
#include <map>

#include "multicast/io/fabric_endpoint.hpp"
#include "multicast/io/links.hpp"

namespace grp::multicast::detail {
namespace {

/// Not every provider has a descriptor to wait on, and most make progress only when they are polled.
constexpr duration busy_poll = 50us, idle_poll = 2ms;

/// An endpoint with buffers for a fixed number of frames, each of which is one message.
class frame_pool {
 public:
  frame_pool(address interface, const std::string& provider)
      : endpoint_(interface, provider, {memory_.get(), slot_count * max_frame_size}) {
    for (std::size_t i = 0; i < slot_count; ++i) {
      slots_[i].data = &memory_[i * max_frame_size];
      free_.push_back(&slots_[i]);
    }
  }

  const std::string& name() const { return endpoint_.name(); }

 protected:
  static constexpr std::size_t slot_count = 32;

  struct slot {
    /// First, so that a completion's context is the slot's address.
    fi_context2 context{};
    std::byte* data = nullptr;
    std::size_t size = 0;
  };

  /// Frees the slots of finished operations, after passing the bytes of each, or nothing for a failure.
  /// Returns whether there were any.
  bool reap(const auto& on_done) {
    fi_cq_msg_entry done[slot_count];
    const auto count = fi_cq_read(endpoint_.completions(), done, slot_count);
    for (ssize_t i = 0; i < count; ++i) {
      free_.push_back(static_cast<slot*>(done[i].op_context));
      on_done(std::optional(byte_view(free_.back()->data, std::min(done[i].len, max_frame_size))));
    }
    fi_cq_err_entry fault{};
    if (count != -FI_EAVAIL || fi_cq_readerr(endpoint_.completions(), &fault, 0) <= 0) return count > 0;
    if (fault.op_context) free_.push_back(static_cast<slot*>(fault.op_context));
    on_done(std::optional<byte_view>());
    return true;
  }

  std::array<slot, slot_count> slots_;
  std::unique_ptr<std::byte[]> memory_{new std::byte[slot_count * max_frame_size]};
  fabric_endpoint endpoint_;
  std::vector<slot*> free_;
};

class inlet : public frame_pool {
 public:
  using frame_pool::frame_pool;

  /// Returns whether anything arrived.
  bool progress(const frame_handler& on_frame) {
    const bool any = reap([&](std::optional<byte_view> frame) {
      if (frame) on_frame(*frame);
    });
    while (!free_.empty() && fi_recv(endpoint_.get(), free_.back()->data, max_frame_size,
                                     endpoint_.memory_descriptor(), FI_ADDR_UNSPEC, free_.back()) == 0)
      free_.pop_back();
    return any;
  }
};

/// Each link has an endpoint to itself. Sends to a dead peer never complete, and with some providers
/// hold up all later ones; closing the endpoint is the only way to be rid of them.
class outlet : public frame_pool {
 public:
  outlet(address interface, const std::string& provider, const std::string& peer_name)
      : frame_pool(interface, provider), peer_(endpoint_.resolve(peer_name)) {}

  link_state state() const {
    return broken_ ? link_state::broken : free_.empty() ? link_state::busy : link_state::ready;
  }

  byte_span add_frame(std::size_t size) {
    unsent_.push_back(free_.back());
    free_.pop_back();
    unsent_.back()->size = size;
    return {unsent_.back()->data, size};
  }

  /// Returns whether any frame went out.
  bool flush() {
    const auto waiting = unsent_.size();
    for (; !unsent_.empty() && !broken_; unsent_.pop_front()) {
      auto* frame = unsent_.front();
      const auto code =
          fi_send(endpoint_.get(), frame->data, frame->size, endpoint_.memory_descriptor(), peer_, frame);
      broken_ = code != 0 && code != -FI_EAGAIN;
      if (code != 0) break;
    }
    return unsent_.size() < waiting;
  }

  /// Returns whether anything happened.
  bool progress() {
    const bool any = reap([this](std::optional<byte_view> frame) { broken_ = broken_ || !frame; });
    return flush() || any;
  }

 private:
  fi_addr_t peer_;
  std::deque<slot*> unsent_;
  bool broken_ = false;
};

class fabric_links final : public link_set {
 public:
  fabric_links(event_loop& loop, address interface, const std::string& provider)
      : loop_(loop), interface_(interface), provider_(provider), inlet_(interface, provider) {}

  void listen(frame_handler on_frame, std::function<void()> on_ready) override {
    poller_.emplace(loop_, [this, on_frame = std::move(on_frame), on_ready = std::move(on_ready)] {
      bool any = inlet_.progress(on_frame);
      for (auto& entry : outlets_) any = entry.second.progress() || any;
      interval_ = any ? busy_poll : std::min(interval_ * 5 / 4, idle_poll);
      poller_->expire_by(clock_now() + (any ? duration{} : interval_));
      if (any) on_ready();
    });
    poller_->expire_by(clock_now());
  }

  std::string fabric_address() const override { return inlet_.name(); }

  link_state state(const peer& to) override {
    try {
      return outlets_.try_emplace(to.member, interface_, provider_, to.fabric_address).first->second.state();
    } catch (const error&) {
      return link_state::broken;
    }
  }

  byte_span add_frame(member_id to, std::size_t size) override { return outlets_.at(to).add_frame(size); }

  void close(member_id to) override { outlets_.erase(to); }

  void flush() override {
    for (auto& entry : outlets_) {
      if (!entry.second.flush()) continue;
      interval_ = busy_poll;
      poller_->expire_by(clock_now() + interval_);
    }
  }

 private:
  event_loop& loop_;
  address interface_;
  std::string provider_;
  inlet inlet_;
  std::map<member_id, outlet> outlets_;
  std::optional<timer> poller_;
  duration interval_ = busy_poll;
};

}  // namespace

std::unique_ptr<link_set> make_fabric_links(event_loop& loop, address interface,
                                            const std::string& provider) {
  return std::make_unique<fabric_links>(loop, interface, provider);
}

}  // namespace grp::multicast::detail
