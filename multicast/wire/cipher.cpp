#include "multicast/wire/cipher.hpp"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <algorithm>

#include "grp/multicast/status.hpp"

namespace grp::multicast::detail {
namespace {

const unsigned char* raw(byte_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
unsigned char* writable(byte_span bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

}  // namespace

void fill_random(byte_span bytes) {
  if (RAND_bytes(writable(bytes), static_cast<int>(bytes.size())) != 1)
    throw error("OpenSSL has no random numbers");
}

cipher::cipher(const key& secret, const salt& transfer_salt)
    : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  std::string input = "grp multicast transfer key 1";
  input.append(reinterpret_cast<const char*>(transfer_salt.data()), transfer_salt.size());
  unsigned char derived[32];
  const bool ready = context_ &&
                     HMAC(EVP_sha256(), secret.bytes().data(), key::size,
                          raw(std::as_bytes(std::span(input))), input.size(), derived, nullptr) &&
                     EVP_CipherInit_ex(context_.get(), EVP_aes_256_gcm(), nullptr, derived, nullptr, 1) == 1;
  OPENSSL_cleanse(derived, sizeof derived);
  if (!ready) throw error("OpenSSL does not provide HMAC-SHA-256 and AES-256-GCM");
}

bool cipher::transform(bool encrypt, const nonce& unique, byte_view associated, byte_view in, byte_span out) {
  auto* context = context_.get();
  int length = 0;
  return EVP_CipherInit_ex(context, nullptr, nullptr, nullptr, raw(unique), encrypt) == 1 &&
         EVP_CipherUpdate(context, nullptr, &length, raw(associated), associated.size()) == 1 &&
         EVP_CipherUpdate(context, writable(out), &length, raw(in), in.size()) == 1;
}

void cipher::seal(const nonce& unique, byte_view associated, byte_view plain, byte_span sealed) {
  auto* tag = writable(sealed.last(tag_size));
  int length = 0;
  const bool done = transform(true, unique, associated, plain, sealed) &&
                    EVP_CipherFinal_ex(context_.get(), tag, &length) == 1 &&
                    EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_GET_TAG, tag_size, tag) == 1;
  // To everyone else this is then a lost packet.
  if (!done) std::fill(sealed.begin(), sealed.end(), std::byte{});
}

bool cipher::open(const nonce& unique, byte_view associated, byte_view sealed, byte_span plain) {
  auto* tag = const_cast<unsigned char*>(raw(sealed.last(tag_size)));
  int length = 0;
  return transform(false, unique, associated, sealed.first(plain.size()), plain) &&
         EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_SET_TAG, tag_size, tag) == 1 &&
         EVP_CipherFinal_ex(context_.get(), writable(plain), &length) == 1;
}

}  // namespace grp::multicast::detail
