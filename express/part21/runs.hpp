#pragma once

// Finds the end of a run of like characters, a vector of bytes at a time. All of it reads past that
// end, by less than source::padding.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>

namespace grp::express {

static_assert(std::endian::native == std::endian::little);

template <class T>
[[gnu::always_inline]] inline T load_bytes(const void* from) {
  T result;
  std::memcpy(&result, from, sizeof result);
  return result;
}

/// As wide as every 64-bit processor can do.
using short_vector [[gnu::vector_size(16)]] = signed char;

/// The number of lanes before the first that is set.
inline std::size_t clear_lanes(short_vector marks) {
  const auto halves = load_bytes<std::array<std::uint64_t, 2>>(&marks);
  return (halves[0] != 0 ? std::countr_zero(halves[0]) : 64 + std::countr_zero(halves[1])) / 8;
}

template <class Belongs>
const char* skip_run(const char* p, Belongs belongs) {
  for (;; p += sizeof(short_vector))
    if (const std::size_t length = clear_lanes(~belongs(load_bytes<short_vector>(p)));
        length < sizeof(short_vector))
      return p + length;
}

/// Skips capitals, digits and "_".
inline const char* skip_keyword(const char* p) {
  return skip_run(
      p, [](short_vector c) { return ((c >= 'A') & (c <= 'Z')) | ((c >= '0') & (c <= '9')) | (c == '_'); });
}

/// As `skip_plain_text`, with the widest vectors that the processor turns out to have.
const char* skip_long_text(const char* p);

/// Skips what stands for itself in a string.
inline const char* skip_plain_text(const char* p) {
  const auto c = load_bytes<short_vector>(p);
  const std::size_t length = clear_lanes((c < ' ') | (c == '\'') | (c == '\\'));
  return length < sizeof c ? p + length : skip_long_text(p + sizeof c);
}

/// Each is exact in a double too.
inline constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// Appends the decimal digits at `p` to `number`, which is right while it has fewer than 20.
inline const char* read_digits(const char* p, std::uint64_t& number) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (;; p += 8) {
    std::uint64_t digits = load_bytes<std::uint64_t>(p) ^ (ones * '0');
    const int count = std::countr_zero(((digits + ones * 0x76) | digits) & ones * 0x80) / 8;
    // Pairs of digits are joined, then pairs of pairs, and so on.
    digits = digits << (32 - 4 * count) << (32 - 4 * count);
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    number = number * powers_of_ten[count] + (digits * (10'000ULL << 32 | 1) >> 32);
    if (count < 8) return p + count;
  }
}

/// `==` without a call. It reads nothing outside the two.
inline bool same_token(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  if (size < 8) return std::equal(a.begin(), a.end(), b.begin(), std::equal_to<>());
  const auto difference = [&](std::size_t at) {
    return load_bytes<std::uint64_t>(a.data() + at) ^ load_bytes<std::uint64_t>(b.data() + at);
  };
  std::uint64_t bits = difference(size - 8) | difference(0) | difference(std::min<std::size_t>(8, size - 8));
  for (std::size_t at = 16; at + 8 < size; at += 8) bits |= difference(at);
  return bits == 0;
}

/// A hash of a token's length and its last and middle bytes, for caches that compare before they trust it.
inline std::uint32_t quick_hash(std::string_view token) {
  const std::size_t size = token.size();
  const std::uint64_t bytes = size >= 8 ? load_bytes<std::uint64_t>(token.data() + size - 8) ^ token[size / 3]
                                        : load_bytes<std::uint64_t>(token.data()) & ~(UINT64_MAX << 8 * size);
  return (bytes + size) * 0x9E3779B97F4A7C15 >> 48;
}

}  // namespace grp::express
