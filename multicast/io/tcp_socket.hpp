#pragma once

// What the two ends of a TCP link share. It carries frames one way, each after its length in two bytes, low
// byte first.

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>

#include "grp/multicast/endpoint.hpp"

namespace grp::multicast::detail {

using asio::ip::tcp;
using tcp_socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

inline constexpr std::size_t length_size = 2;

inline tcp::endpoint to_asio(endpoint where) { return {asio::ip::address_v4(where.host.bits), where.port}; }

/// Asio would open it without SOCK_CLOEXEC.
std::error_code open_socket(auto& socket) {
  const int handle = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (handle < 0) return {errno, std::generic_category()};
  std::error_code failed;
  socket.assign(tcp::v4(), handle, failed);
  if (!failed) socket.non_blocking(true, failed);
  return failed;
}

void close_quietly(auto& socket) {
  std::error_code ignored;
  socket.close(ignored);
}

}  // namespace grp::multicast::detail
