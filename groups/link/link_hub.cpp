#include "groups/link/link_hub.hpp"

#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include <thread>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/ssl.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>

#include "groups/link/framing.hpp"

namespace grp::detail {
namespace {

using tcp = asio::ip::tcp;
using executor = asio::io_context::executor_type;
using tcp_socket = asio::basic_stream_socket<tcp, executor>;
using tcp_acceptor = asio::basic_socket_acceptor<tcp, executor>;
using handler = std::function<void(const std::error_code&, std::size_t)>;

/// Negotiated by ALPN, in its format. Raise it with every change to what nodes say to each other.
constexpr std::string_view protocol_version = "\x05grp/3";

constexpr std::size_t max_unread = std::size_t{4} << 20;

/// Beyond this many connections that have not proved who they are, the oldest is dropped.
constexpr std::size_t max_strangers = 256;

const unsigned char* version_bytes() {
  return reinterpret_cast<const unsigned char*>(protocol_version.data());
}

int select_version(SSL*, const unsigned char** out, unsigned char* out_size, const unsigned char* offered,
                   unsigned size, void*) {
  if (std::string_view{reinterpret_cast<const char*>(offered), size} != protocol_version) {
    return SSL_TLSEXT_ERR_ALERT_FATAL;
  }
  *out = version_bytes() + 1;
  *out_size = *version_bytes();
  return SSL_TLSEXT_ERR_OK;
}

asio::ssl::context make_tls_context(const credentials& identity) {
  asio::ssl::context tls{asio::ssl::context::tlsv13};
  tls.add_certificate_authority(asio::buffer(identity.authority_certificate));
  tls.use_certificate(asio::buffer(identity.certificate), asio::ssl::context::pem);
  tls.use_private_key(asio::buffer(identity.private_key), asio::ssl::context::pem);
  tls.set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
  SSL_CTX_set_num_tickets(tls.native_handle(), 0);
  // The peer has the authority's certificate, so sending it would only slow the handshake.
  SSL_CTX_set_mode(tls.native_handle(), SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_alpn_protos(tls.native_handle(), version_bytes(), protocol_version.size());
  SSL_CTX_set_alpn_select_cb(tls.native_handle(), select_version, nullptr);
  return tls;
}

std::string explain(const std::error_code& error) {
  if (error == asio::error::eof || error == asio::ssl::error::stream_truncated)
    return "the peer closed the link";
  if (error.category() != asio::error::get_ssl_category()) return error.message();
  switch (ERR_GET_REASON(error.value())) {
    case SSL_R_TLSV1_ALERT_NO_APPLICATION_PROTOCOL: return "it speaks another version of the protocol";
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
    case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE: return "it does not accept these credentials";
    default: return error.message();
  }
}

tcp::endpoint to_asio(multicast::endpoint x) { return {asio::ip::address_v4{x.host.bits}, x.port}; }

/// What is not in `link` runs on the hub's thread.
class tls_link final : public link, public std::enable_shared_from_this<tls_link> {
 public:
  /// Told once whether the handshake succeeded; if not, `close_reason` says why.
  using greeter = std::function<void(std::shared_ptr<tls_link>, bool)>;

  tls_link(std::shared_ptr<asio::io_context> io, tcp_socket socket, asio::ssl::context& tls,
           const link_options& options, greeter on_greeted)
      : io_(std::move(io)),
        stream_(std::move(socket), tls),
        options_(options),
        liveness_(options.tick, options.connect_timeout),
        on_greeted_(std::move(on_greeted)) {}

  void connect(const std::string& peer, const tcp::endpoint& remote) {
    expected_peer_ = peer;
    stream_.next_layer().async_connect(remote, [self = shared_from_this()](const std::error_code& error) {
      error ? self->fail(explain(error)) : self->handshake(asio::ssl::stream_base::client);
    });
  }

  void handshake(asio::ssl::stream_base::handshake_type role) {
    std::error_code ignored;
    stream_.next_layer().set_option(tcp::no_delay{true}, ignored);
    stream_.async_handshake(role, [self = shared_from_this()](const std::error_code& error) {
      if (SSL_get_verify_result(self->stream_.native_handle()) != X509_V_OK)
        return self->fail("its credentials are of another cluster, or have expired");
      error ? self->fail(explain(error)) : self->on_handshake();
    });
  }

  void on_tick() {
    // While this side does not read, it cannot tell whether the peer is silent.
    if (paused_) liveness_.on_received();
    auto action = liveness_.on_tick();
    if (action == liveness::action::close) fail(is_established() ? silence : no_answer);
    if (action == liveness::action::send_heartbeat && is_established()) send(true);
  }

  void fail(const std::string& reason) {
    if (!is_open()) return;
    open_ = false;
    std::unique_lock lock{mutex_};
    close_reason_ = reason;
    writer_ = {};
    auto notify = std::exchange(notify_, {});
    auto on_close = std::exchange(on_close_, {});
    lock.unlock();
    changed_.notify_all();
    std::error_code ignored;
    stream_.next_layer().close(ignored);
    if (on_greeted_) std::exchange(on_greeted_, {})(shared_from_this(), false);
    if (notify) notify();
    if (on_close) on_close();
  }

  bool is_open() const { return open_; }
  bool is_established() const { return open_ && !on_greeted_; }
  bool is_stranger() const { return !is_established() && expected_peer_.empty(); }

  // -- link --

  void start(std::function<void()> notify) override {
    std::unique_lock lock{mutex_};
    if (close_reason_.empty()) notify_ = notify;
    lock.unlock();
    notify();
  }

  bool read(std::vector<char>& data) override {
    std::scoped_lock lock{mutex_};
    if (unread_.size() >= max_unread) later([this] { receive(); });
    data.insert(data.end(), unread_.begin(), unread_.end());
    unread_.clear();
    return close_reason_.empty();
  }

  std::optional<std::vector<char>> take(std::size_t size, std::chrono::milliseconds patience) override {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, patience, [&] { return unread_.size() >= size || !close_reason_.empty(); });
    if (unread_.size() < size) return {};
    bool was_full = unread_.size() >= max_unread;
    auto end = unread_.begin() + static_cast<std::ptrdiff_t>(size);
    std::vector<char> result(unread_.begin(), end);
    unread_.erase(unread_.begin(), end);
    if (was_full && unread_.size() < max_unread) later([this] { receive(); });
    return result;
  }

  void on_close(std::function<void()> notify) override {
    std::unique_lock lock{mutex_};
    if (close_reason_.empty()) return on_close_.swap(notify);
    lock.unlock();
    notify();
  }

  const principal& peer() const override { return peer_; }
  multicast::address local_address() const override { return local_address_; }

  void write(std::vector<char> data) override {
    std::scoped_lock lock{mutex_};
    if (!close_reason_.empty() || data.empty()) return;
    if (writer_.backlog() >= options_.max_backlog) {
      // Whatever followed the gap would be misread, so this link takes nothing more.
      close_soon("the peer does not keep up with what is sent to it");
      return;
    }
    if (writer_.backlog() == 0) later([this] { send(false); });
    writer_.push(std::move(data));
  }

  void close() override {
    std::scoped_lock lock{mutex_};
    close_soon("this node closed the link");
  }

  std::string close_reason() const override {
    std::scoped_lock lock{mutex_};
    return close_reason_;
  }

 private:
  /// Needs the lock. The hub's thread runs until every link is closed, so the task is sure to run.
  void later(std::function<void()> task) {
    if (!close_reason_.empty()) return;
    asio::post(*io_, [self = shared_from_this(), task = std::move(task)] { task(); });
  }

  /// Needs the lock.
  void close_soon(const std::string& reason) {
    later([this, reason] { fail(reason); });
    if (close_reason_.empty()) close_reason_ = reason;
  }

  void on_handshake() {
    if (!is_open()) return;
    const unsigned char* version = nullptr;
    unsigned version_size = 0;
    SSL_get0_alpn_selected(stream_.native_handle(), &version, &version_size);
    if (version_size == 0) return fail("it does not speak this protocol");
    peer_ = principal_of(SSL_get0_peer_certificate(stream_.native_handle()));
    if (!expected_peer_.empty()) {
      if (peer_.holder != role::node) return fail("it has the credentials of a client");
      if (expected_peer_ != peer_.name) return fail("the node there is " + peer_.name);
    }
    std::error_code error;
    local_address_ = {stream_.next_layer().local_endpoint(error).address().to_v4().to_uint()};
    liveness_ = {options_.tick, options_.silence};
    input_.resize(max_frame_size);
    receive();
    std::exchange(on_greeted_, {})(shared_from_this(), true);
  }

  void receive() {
    paused_ = false;
    stream_.async_read_some(asio::buffer(input_), then(&tls_link::on_received));
  }

  void on_received(std::size_t size) {
    liveness_.on_received();
    std::unique_lock lock{mutex_};
    bool was_empty = unread_.empty();
    reader_.feed({input_.data(), size}, unread_);
    paused_ = unread_.size() >= max_unread;
    auto notify = was_empty && !unread_.empty() ? notify_ : nullptr;
    lock.unlock();
    changed_.notify_all();
    if (notify) notify();
    if (!paused_) receive();
  }

  void send(bool even_if_idle) {
    if (sending_ || !is_open()) return;
    std::unique_lock lock{mutex_};
    if (writer_.backlog() == 0 && !even_if_idle) return;
    writer_.next(output_);
    lock.unlock();
    sending_ = true;
    liveness_.on_sent();
    asio::async_write(stream_, asio::buffer(output_), then(&tls_link::on_sent));
  }

  void on_sent(std::size_t) {
    sending_ = false;
    send(false);
  }

  handler then(void (tls_link::*next)(std::size_t)) {
    return [self = shared_from_this(), next](const std::error_code& error, std::size_t size) {
      error ? self->fail(explain(error)) : (*self.*next)(size);
    };
  }

  /// First, because the stream needs it until the end.
  std::shared_ptr<asio::io_context> io_;
  asio::ssl::stream<tcp_socket> stream_;
  link_options options_;
  liveness liveness_;
  greeter on_greeted_;
  std::string expected_peer_;
  principal peer_;
  multicast::address local_address_;
  frame_reader reader_;
  std::vector<char> input_;
  std::vector<char> output_;
  bool open_ = true;
  bool sending_ = false;
  bool paused_ = false;

  /// Guards the members below.
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  frame_writer writer_;
  std::vector<char> unread_;
  std::function<void()> notify_;
  std::function<void()> on_close_;
  std::string close_reason_;
};

}  // namespace

class link_hub::impl {
 public:
  impl(const credentials& identity, const link_options& options)
      : tls_(make_tls_context(identity)), options_(options), timer_(*io_) {
    tick();
    thread_ = std::thread{[this] { io_->run(); }};
  }

  ~impl() {
    asio::post(*io_, [this] {
      stopped_ = true;
      timer_.cancel();
      for (auto& x : listeners_) x.acceptor.close();
      for (auto& x : links_) x->fail("this node is shutting down");
    });
    thread_.join();
  }

  std::uint16_t listen(multicast::endpoint local, std::function<void(std::shared_ptr<link>)> on_link) {
    auto fresh = std::make_shared<std::list<listener>>();
    fresh->push_back({tcp_acceptor{io_->get_executor(), to_asio(local)}, std::move(on_link)});
    auto port = fresh->front().acceptor.local_endpoint().port();
    asio::post(*io_, [this, fresh] {
      listeners_.splice(listeners_.end(), *fresh);
      accept(listeners_.back());
    });
    return port;
  }

  std::shared_ptr<link> connect(const std::string& peer, multicast::endpoint remote,
                                const std::stop_token& stop) {
    auto begun = std::make_shared<std::promise<std::shared_ptr<link>>>();
    auto greeted = std::make_shared<std::promise<void>>();
    asio::post(*io_, [this, peer, remote, begun, greeted] {
      auto on_greeted = [greeted](const std::shared_ptr<tls_link>&, bool) { greeted->set_value(); };
      auto& fresh = add(tcp_socket{io_->get_executor()}, on_greeted);
      fresh.connect(peer, to_asio(remote));
      begun->set_value(fresh.shared_from_this());
    });
    auto result = begun->get_future().get();
    std::stop_callback give_up{stop, [&] { result->close(); }};
    greeted->get_future().wait();
    if (auto reason = result->close_reason(); !reason.empty()) throw std::runtime_error{reason};
    return result;
  }

 private:
  struct listener {
    tcp_acceptor acceptor;
    std::function<void(std::shared_ptr<link>)> on_link;
    /// False after a failure, such as a lack of descriptors, until the next tick.
    bool accepting = false;
  };

  tls_link& add(tcp_socket socket, tls_link::greeter on_greeted) {
    std::erase_if(links_, [](const auto& x) { return !x->is_open(); });
    auto is_stranger = [](const auto& x) { return x->is_stranger(); };
    if (static_cast<std::size_t>(std::count_if(links_.begin(), links_.end(), is_stranger)) >= max_strangers) {
      (*std::find_if(links_.begin(), links_.end(), is_stranger))->fail("too many links are being opened");
    }
    return *links_.emplace_back(
        std::make_shared<tls_link>(io_, std::move(socket), tls_, options_, std::move(on_greeted)));
  }

  void accept(listener& door) {
    door.accepting = true;
    door.acceptor.async_accept([this, &door](const std::error_code& error, tcp_socket socket) {
      door.accepting = false;
      if (error || stopped_) return;
      auto on_greeted = [&door](std::shared_ptr<tls_link> x, bool ok) {
        if (ok) door.on_link(std::move(x));
      };
      add(std::move(socket), on_greeted).handshake(asio::ssl::stream_base::server);
      accept(door);
    });
  }

  void tick() {
    timer_.expires_after(options_.tick);
    timer_.async_wait([this](const std::error_code&) {
      if (stopped_) return;
      for (auto& x : links_) x->on_tick();
      std::erase_if(links_, [](const auto& x) { return !x->is_open(); });
      for (auto& door : listeners_) {
        if (!door.accepting) accept(door);
      }
      tick();
    });
  }

  std::shared_ptr<asio::io_context> io_ = std::make_shared<asio::io_context>(1);
  asio::ssl::context tls_;
  link_options options_;
  asio::steady_timer timer_;
  std::list<listener> listeners_;
  /// Oldest first.
  std::vector<std::shared_ptr<tls_link>> links_;
  bool stopped_ = false;
  std::thread thread_;
};

link_hub::link_hub(const credentials& identity, const link_options& options)
    : impl_(std::make_unique<impl>(identity, options)) {}

link_hub::~link_hub() = default;

std::uint16_t link_hub::listen(multicast::endpoint local,
                               std::function<void(std::shared_ptr<link>)> on_link) {
  return impl_->listen(local, std::move(on_link));
}

std::shared_ptr<link> link_hub::connect(const std::string& peer, multicast::endpoint remote,
                                        const std::stop_token& stop) {
  return impl_->connect(peer, remote, stop);
}

}  // namespace grp::detail
