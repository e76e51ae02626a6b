#include "groups/link/basp_bridge.hpp"

#include <atomic>
#include <mutex>

#include <caf/actor_system_config.hpp>
#include <caf/detail/sync_request_bouncer.hpp>
#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/io/scribe.hpp>
#include <caf/scoped_actor.hpp>

namespace grp::detail {
namespace {

/// No TCP port has this number, so the actor that links offer displaces none that the program published.
constexpr std::uint16_t link_port = 0;

/// Presents a link to CAF as a connection. A socket pair would do that too, but CAF buffers without
/// bound in front of a socket. All but the constructor run on CAF's multiplexer thread.
class link_scribe final : public caf::io::scribe {
 public:
  link_scribe(caf::io::network::multiplexer& loop, std::shared_ptr<link> stream)
      : scribe(next_handle()), loop_(loop), link_(std::move(stream)) {}

  /// BASP only asks for exact amounts.
  void configure_read(caf::io::receive_policy::config policy) override {
    wanted_ = policy.second;
    if (std::exchange(started_, true)) return;
    link_->start([self = caf::intrusive_ptr<link_scribe>{this}] {
      std::scoped_lock lock{self->mutex_};
      if (!self->is_released_) self->loop_.post([self] { self->drain(); });
    });
  }

  std::vector<char>& wr_buf() override { return output_; }
  std::vector<char>& rd_buf() override { return message_; }

  void flush() override {
    if (!output_.empty()) link_->write(std::exchange(output_, {}));
  }

  void graceful_shutdown() override {
    link_->close();
    detach(&loop_, false);
  }

  void ack_writes(bool) override {}
  void add_to_loop() override {}
  void remove_from_loop() override {}
  std::string addr() const override { return {}; }
  std::uint16_t port() const override { return link_port; }

 private:
  /// A link may outlive the actor system and its multiplexer, which must not be told of it from now on.
  void detach_from(caf::io::abstract_broker* broker) override {
    std::unique_lock lock{mutex_};
    is_released_ = true;
    lock.unlock();
    scribe::detach_from(broker);
  }

  /// CAF's own handles are file descriptors.
  static caf::io::connection_handle next_handle() {
    static std::atomic<std::int64_t> next{std::int64_t{1} << 32};
    return caf::io::connection_handle::from_int(next++);
  }

  void drain() {
    bool open = link_->read(input_);
    std::size_t used = 0;
    while (!detached() && input_.size() - used >= wanted_) {
      auto size = wanted_;
      message_.assign(input_.data() + used, input_.data() + used + size);
      used += size;
      consume(&loop_, message_.data(), size);
    }
    input_.erase(input_.begin(), input_.begin() + static_cast<std::ptrdiff_t>(used));
    if (used > max_idle_buffer) {
      input_.shrink_to_fit();
      message_ = std::vector<char>{};
    }
    if (!open && !detached()) io_failure(&loop_, caf::io::network::operation::read);
  }

  static constexpr std::size_t max_idle_buffer = std::size_t{8} << 20;

  caf::io::network::multiplexer& loop_;
  std::shared_ptr<link> link_;
  std::vector<char> input_;
  std::vector<char> message_;
  std::vector<char> output_;
  std::size_t wanted_ = 0;
  bool started_ = false;
  /// Guards the member below.
  std::mutex mutex_;
  bool is_released_ = false;
};

/// The module spawned it when the system began, so this only looks it up.
caf::actor basp_broker(caf::actor_system& system) {
  return system.middleman().named_broker<caf::io::broker>(caf::atom("BASP"));
}

caf::io::scribe_ptr make_scribe(caf::actor_system& system, std::shared_ptr<link> stream) {
  return caf::make_counted<link_scribe>(system.middleman().backend(), std::move(stream));
}

}  // namespace

void load_io_module(caf::actor_system_config& config) {
  config.load<caf::io::middleman>();
  // Handing each message to a worker for deserialising costs more than it saves.
  config.set("middleman.workers", 0);
}

void drop_mail_at_shutdown(caf::actor_system& system) {
  auto* broker = caf::actor_cast<caf::scheduled_actor*>(basp_broker(system));
  broker->attach_functor([broker](const caf::error& reason) {
    constexpr std::size_t quantum = 1000;
    if (broker->mailbox().closed()) return;
    broker->mailbox().close();
    caf::detail::sync_request_bouncer bounce{reason};
    while (broker->mailbox().queue().new_round(quantum, bounce).consumed_items) {
    }
  });
}

caf::proxy_registry* proxies_of(caf::actor_system& system) {
  return caf::actor_cast<caf::scheduled_actor*>(basp_broker(system))->proxy_registry_ptr();
}

void serve_link(caf::actor_system& system, std::shared_ptr<link> accepted, const caf::actor& published) {
  caf::anon_send(basp_broker(system), caf::publish_atom_v, make_scribe(system, std::move(accepted)),
                 link_port, caf::actor_cast<caf::strong_actor_ptr>(published), std::set<std::string>{});
}

caf::actor join_link(caf::actor_system& system, std::shared_ptr<link> connected) {
  caf::actor result;
  caf::scoped_actor self{system, true};
  self->request(basp_broker(system), caf::infinite, caf::connect_atom_v,
                make_scribe(system, std::move(connected)), link_port)
      .receive([&](const caf::node_id&, const caf::strong_actor_ptr& published,
                   const std::set<std::string>&) { result = caf::actor_cast<caf::actor>(published); },
               [](const caf::error&) {});
  return result;
}

}  // namespace grp::detail
