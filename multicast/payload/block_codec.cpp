#include "multicast/payload/block_codec.hpp"

#include <lz4.h>
#include <xxhash.h>

#include <algorithm>

namespace grp::multicast::detail {
namespace {

constexpr std::byte compressed_flag{1}, last_flag{2};
constexpr std::size_t header_size = 1 + sizeof(length_prefix), hash_size = sizeof(payload_hash::value);
static_assert(header_size + block_capacity + hash_size <= max_block_size);

[[noreturn]] void malformed() { throw failure(status_code::corrupt, "a block does not unpack"); }

}  // namespace

payload_hash::payload_hash()
    : state_(XXH3_createState(), [](XXH3_state_s* state) { XXH3_freeState(state); }) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void payload_hash::add(byte_view bytes) { XXH3_128bits_update(state_.get(), bytes.data(), bytes.size()); }

payload_hash::value payload_hash::result() const {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits_digest(state_.get()));
  value bytes;
  std::memcpy(bytes.data(), canonical.digest, bytes.size());
  return bytes;
}

block_ptr pack_block(byte_view plain, const std::optional<payload_hash::value>& hash) {
  auto packed = std::make_shared<block>(header_size + plain.size() + hash_size);
  const auto out = packed->bytes();
  const auto body = out.subspan(header_size);
  // LZ4 gives up unless the result is smaller than the input.
  const int compressed = plain.empty() ? 0
                                       : LZ4_compress_default(reinterpret_cast<const char*>(plain.data()),
                                                              reinterpret_cast<char*>(body.data()),
                                                              plain.size(), plain.size() - 1);
  auto end = compressed > 0 ? body.begin() + compressed : std::copy(plain.begin(), plain.end(), body.begin());
  if (hash) end = std::copy(hash->begin(), hash->end(), end);
  out[0] = (compressed > 0 ? compressed_flag : std::byte{}) | (hash ? last_flag : std::byte{});
  std::memcpy(&out[1], to_prefix(plain.size()).data(), sizeof(length_prefix));
  packed->shrink(end - out.begin());
  return packed;
}

byte_view block_unpacker::unpack(const block& next) {
  const auto bytes = next.bytes();
  const bool last = (bytes[0] & last_flag) != std::byte{};
  const auto overhead = header_size + (last ? hash_size : 0);
  if (at_end_ || bytes.size() < overhead) malformed();
  const auto size = from_prefix(bytes.subspan(1));
  auto plain = bytes.subspan(header_size, bytes.size() - overhead);
  if (size > block_capacity) malformed();
  if ((bytes[0] & compressed_flag) != std::byte{}) {
    if (plain_.size() < size) plain_.resize(size);
    const int got = LZ4_decompress_safe(reinterpret_cast<const char*>(plain.data()),
                                        reinterpret_cast<char*>(plain_.data()), plain.size(), size);
    if (got < 0) malformed();
    plain = byte_view(plain_).first(got);
  }
  if (plain.size() != size) malformed();
  hash_.add(plain);
  if (last && std::memcmp(hash_.result().data(), bytes.last(hash_size).data(), hash_size) != 0)
    throw failure(status_code::corrupt, "the data does not match its hash");
  at_end_ = last;
  return plain;
}

length_prefix to_prefix(std::size_t length) {
  length_prefix prefix;
  for (std::size_t i = 0; i < prefix.size(); ++i) prefix[i] = static_cast<std::byte>(length >> 8 * i);
  return prefix;
}

std::size_t from_prefix(byte_view prefix) {
  std::size_t length = 0;
  for (std::size_t i = 0; i < sizeof(length_prefix); ++i)
    length |= std::to_integer<std::size_t>(prefix[i]) << 8 * i;
  return length;
}

}  // namespace grp::multicast::detail
