#include "express/part21/runs.hpp"

#include <grp/express/source.hpp>

namespace grp::express {
namespace {

using long_vector [[gnu::vector_size(32)]] = signed char;
static_assert(sizeof(long_vector) <= source::padding);

template <class Vector>
[[gnu::always_inline]] inline const char* skip_text_by(const char* p) {
  for (;; p += sizeof(Vector)) {
    Vector c;
    std::memcpy(&c, p, sizeof c);
    const Vector marks = (c < ' ') | (c == '\'') | (c == '\\');
    const auto words = load_bytes<std::array<std::uint64_t, sizeof(Vector) / 8>>(&marks);
    for (std::size_t i = 0; i < words.size(); ++i)
      if (words[i] != 0) return p + 8 * i + std::countr_zero(words[i]) / 8;
  }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] const char* skip_text_with_avx2(const char* p) {
  return skip_text_by<long_vector>(p);
}
#endif

}  // namespace

const char* skip_long_text(const char* p) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return skip_text_with_avx2(p);
#endif
  return skip_text_by<short_vector>(p);
}

}  // namespace grp::express
