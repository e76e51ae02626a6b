#pragma once

#include <array>
#include <memory>

#include "grp/multicast/key.hpp"
#include "multicast/wire/types.hpp"

struct evp_cipher_ctx_st;

namespace grp::multicast::detail {

/// Drawn for each transfer. Its first four bytes are the session id.
using salt = std::array<std::byte, 16>;
using nonce = std::array<std::byte, 12>;

void fill_random(byte_span bytes);

template <class T>
T random_value() {
  T value{};
  fill_random(std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

/// AES-256-GCM under the key of one transfer, which is HMAC-SHA-256 of its salt under the shared secret.
class cipher {
 public:
  static constexpr std::size_t tag_size = 16;

  cipher(const key& secret, const salt& transfer_salt);

  /// `sealed` must be `tag_size` longer than `plain`.
  void seal(const nonce& unique, byte_view associated, byte_view plain, byte_span sealed);

  /// Returns whether `sealed` is authentic. It must be `tag_size` longer than `plain`.
  bool open(const nonce& unique, byte_view associated, byte_view sealed, byte_span plain);

 private:
  bool transform(bool encrypt, const nonce& unique, byte_view associated, byte_view in, byte_span out);

  std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> context_;
};

}  // namespace grp::multicast::detail
