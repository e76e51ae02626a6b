// Any text is parsed, resolved and lowered to a list of faults, each with its place.

#include <grp/express/schema.hpp>

#include <cstdlib>

#include "tests/fuzz/fuzzer.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace grp::express;
  try {
    const schema compiled({.schemas = {source::from_text("s.exp", std::string(data, data + size))}});
    for (const schema_fault& fault : compiled.faults())
      if (fault.line == 0 || fault.message.empty()) std::abort();
  } catch (const input_error&) {  // Past a limit.
  }
  return 0;
}
