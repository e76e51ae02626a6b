#pragma once

#include "multicast/host/intake.hpp"
#include "multicast/io/links.hpp"
#include "multicast/io/udp_socket.hpp"
#include "multicast/protocol/receiver_session.hpp"

namespace grp::multicast::detail {

/// What the transfers at one receiver share.
struct receiver_context {
  event_loop& loop;
  event_loop& unpacker;
  udp_socket& socket;
  const receiver_options& options;
  int folder;
  std::size_t datagram_size;
};

/// An authentic offer.
struct invitation {
  key secret;
  salt transfer_salt;
  offer_packet offer;
  transfer_info info;
};

/// One transfer at a receiver: the shell that gives a `receiver_session` its sockets, its clock and its
/// intake. It lives on the loop's thread.
class incoming final : public std::enable_shared_from_this<incoming>, block_sink {
 public:
  /// `on_ended` is to destroy it.
  incoming(const receiver_context& host, invitation invited, std::function<void()> on_ended);
  ~incoming() override;

  /// Answers the offer, once the transport is open.
  void start();

  /// Returns whether the packet was authentic and fresh. Call `poll` after one or several of these.
  bool on_packet(byte_view sealed);
  void poll();

  /// Stores nothing more, and tells the sender why, unless there is a result already.
  void fail(const status& reason);

  key_id key_used() const { return invited_.info.key; }

 private:
  void begin(std::shared_ptr<link_set> links);
  void follow_group();

  void open() override;
  void push(block_ptr next) override;
  void push_loose(std::vector<std::byte> message) override;

  /// Runs a step of the intake on its thread, and brings the result back.
  void hand_to_intake(std::function<std::optional<status>(intake&)> step);

  receiver_context host_;
  invitation invited_;
  std::function<void()> on_ended_;
  timer timer_;
  std::shared_ptr<link_set> links_;
  std::unique_ptr<udp_socket> group_;
  bool group_failed_ = false;
  std::optional<secure_wire> wire_;
  std::optional<receiver_session> session_;
  /// Null until the sender has proved to be live.
  std::shared_ptr<intake> intake_;
  block_index pushed_ = 0;
  std::optional<status> failure_;
};

}  // namespace grp::multicast::detail
