#include <algorithm>
#include <deque>
#include <map>

#include "multicast/io/fabric_endpoint.hpp"
#include "multicast/io/links.hpp"

namespace grp::multicast::detail {
namespace {

constexpr std::size_t receive_slots = 64, send_slots = 320, slots_per_link = 32;

/// Not every provider has a descriptor to wait on, and most make progress only when they are polled.
constexpr duration busy_poll = 50us, idle_poll = 2ms;

/// Each frame is one message. The endpoint belongs to one session, so whatever is stuck on the way to a
/// dead peer goes away with it.
class fabric_links final : public link_set {
 public:
  fabric_links(event_loop& loop, address interface, const std::string& provider)
      : loop_(loop), endpoint_(interface, provider, {memory_.get(), slots_.size() * max_frame_size}) {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      slots_[i].data = &memory_[i * max_frame_size];
      slots_[i].receives = i < receive_slots;
      (slots_[i].receives ? unposted_ : free_).push_back(&slots_[i]);
    }
  }

  void listen(frame_handler on_frame, std::function<void()> on_ready) override {
    on_frame_ = std::move(on_frame);
    poller_.emplace(loop_, [this, on_ready = std::move(on_ready)] {
      if (progress()) on_ready();
    });
    poller_->expire_by(clock_now());
  }

  std::string fabric_address() const override { return endpoint_.name(); }

  link_state state(const peer& to) override {
    auto& open = links_[to.member];
    if (!open) {
      open = std::make_shared<link>();
      open->address = resolve(to.fabric_address);
      open->broken = open->address == FI_ADDR_NOTAVAIL;
    }
    if (open->broken) return link_state::broken;
    return open->slots < slots_per_link && !free_.empty() ? link_state::ready : link_state::busy;
  }

  byte_span add_frame(member_id to, std::size_t size) override {
    auto* frame = free_.back();
    free_.pop_back();
    frame->size = size;
    frame->owner = links_.at(to);
    ++frame->owner->slots;
    frame->owner->unsent.push_back(frame);
    return {frame->data, size};
  }

  void close(member_id to) override {
    if (const auto entry = links_.extract(to))
      for (auto* frame : entry.mapped()->unsent) release(*frame);
  }

  void flush() override {
    if (!send_unsent()) return;
    interval_ = busy_poll;
    poller_->expire_by(clock_now() + interval_);
  }

 private:
  struct link;

  struct slot {
    /// First, so that a completion's context is the slot's address.
    fi_context2 context{};
    std::byte* data = nullptr;
    std::size_t size = 0;
    bool receives = false;
    std::shared_ptr<link> owner;
  };

  struct link {
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    std::deque<slot*> unsent;
    std::size_t slots = 0;
    bool broken = false;
  };

  fi_addr_t resolve(const std::string& name) {
    if (const auto known = addresses_.find(name); known != addresses_.end()) return known->second;
    // The provider reads as many bytes as its own kind of address has.
    auto padded = name;
    padded.resize(std::max(name.size(), endpoint_.name().size()));
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    if (name.empty() || fi_av_insert(endpoint_.addresses(), padded.c_str(), 1, &address, 0, nullptr) != 1)
      return FI_ADDR_NOTAVAIL;
    return addresses_[name] = address;
  }

  void release(slot& frame) {
    --frame.owner->slots;
    frame.owner.reset();
    free_.push_back(&frame);
  }

  /// Returns whether any frame went out.
  bool send_unsent() {
    bool any = false;
    for (const auto& entry : links_) {
      auto& to = *entry.second;
      while (!to.unsent.empty() && !to.broken) {
        auto* frame = to.unsent.front();
        const auto code = fi_send(endpoint_.get(), frame->data, frame->size, endpoint_.memory_descriptor(),
                                  to.address, frame);
        to.broken = code != 0 && code != -FI_EAGAIN;
        if (code != 0) break;
        to.unsent.pop_front();
        any = true;
      }
    }
    return any;
  }

  void complete(void* context, std::size_t length, bool ok) {
    if (!context) return;
    auto& frame = *static_cast<slot*>(context);
    if (frame.receives) {
      if (ok) on_frame_({frame.data, std::min(length, max_frame_size)});
      unposted_.push_back(&frame);
    } else if (frame.owner) {
      frame.owner->broken = frame.owner->broken || !ok;
      release(frame);
    }
  }

  /// Returns whether anything completed.
  bool progress() {
    fi_cq_msg_entry entries[receive_slots];
    const auto count = fi_cq_read(endpoint_.completions(), entries, std::size(entries));
    for (ssize_t i = 0; i < count; ++i) complete(entries[i].op_context, entries[i].len, true);
    fi_cq_err_entry fault{};
    const bool failed = count == -FI_EAVAIL && fi_cq_readerr(endpoint_.completions(), &fault, 0) > 0;
    if (failed) complete(fault.op_context, 0, false);
    while (!unposted_.empty() &&
           fi_recv(endpoint_.get(), unposted_.back()->data, max_frame_size, endpoint_.memory_descriptor(),
                   FI_ADDR_UNSPEC, unposted_.back()) == 0)
      unposted_.pop_back();
    const bool completed = count > 0 || failed;
    interval_ = send_unsent() || completed ? busy_poll : std::min(interval_ * 5 / 4, idle_poll);
    poller_->expire_by(clock_now() + (completed ? duration{} : interval_));
    return completed;
  }

  event_loop& loop_;
  std::vector<slot> slots_{receive_slots + send_slots};
  std::unique_ptr<std::byte[]> memory_{new std::byte[slots_.size() * max_frame_size]};
  fabric_endpoint endpoint_;
  std::vector<slot*> free_;
  std::vector<slot*> unposted_;
  std::map<member_id, std::shared_ptr<link>> links_;
  std::map<std::string, fi_addr_t> addresses_;
  frame_handler on_frame_;
  std::optional<timer> poller_;
  duration interval_ = busy_poll;
};

}  // namespace

std::unique_ptr<link_set> make_fabric_links(event_loop& loop, address interface,
                                            const std::string& provider) {
  return std::make_unique<fabric_links>(loop, interface, provider);
}

}  // namespace grp::multicast::detail
