#include "grp/multicast/key.hpp"

#include <openssl/crypto.h>

#include "multicast/wire/cipher.hpp"

namespace grp::multicast {

key key::generate() { return key(detail::random_value<std::array<std::byte, size>>()); }

std::optional<key> key::from_hex(std::string_view text) {
  std::array<std::byte, size> bytes{};
  if (text.size() != 2 * size) return {};
  for (std::size_t i = 0; i < size; ++i) {
    const int high = OPENSSL_hexchar2int(text[2 * i]);
    const int low = OPENSSL_hexchar2int(text[2 * i + 1]);
    if (high < 0 || low < 0) return {};
    bytes[i] = static_cast<std::byte>(high * 16 + low);
  }
  return key(bytes);
}

std::string key::to_hex() const {
  char text[2 * size + 1];
  OPENSSL_buf2hexstr_ex(text, sizeof text, nullptr, reinterpret_cast<const unsigned char*>(bytes_.data()),
                        size, '\0');
  return text;
}

}  // namespace grp::multicast
