// Any bytes are refused, or decode to a packet that survives being encoded and decoded again.

#include <cstdlib>

#include "multicast/wire/secure_wire.hpp"
#include "tests/fuzz/fuzzer.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace grp::multicast::detail;
  const byte_view bytes = std::as_bytes(std::span(data, size));
  peek_session(bytes);
  peek_salt(bytes);
  const std::optional<packet> decoded = decode(bytes);
  if (!decoded) return 0;
  std::vector<std::byte> once;
  std::vector<std::byte> twice;
  encode(*decoded, once);
  const std::optional<packet> again = decode(once);
  if (again) encode(*again, twice);
  if (once != twice) std::abort();
  return 0;
}
