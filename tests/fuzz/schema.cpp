// Any text is parsed, resolved and lowered to a list of faults, each with its place, and the passes take
// whatever was lowered.

#include <grp/express/schema.hpp>

#include <cstdlib>

#include "express/check/schema_state.hpp"
#include "tests/fuzz/fuzzer.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace grp::express;
  try {
    const schema compiled({.schemas = {source::from_text("s.exp", std::string(data, data + size))}});
    for (const schema_fault& fault : compiled.faults())
      if (fault.line == 0 || fault.message.empty()) std::abort();
    program& optimised = compiled.internals().compiled_with(pass_set::all());
    for (const code& each : compiled.internals().declared.all().codes) {
      if (each.body != nullptr && each.body->compiled->fault != nullptr) continue;
      optimised.compiled(each);
      if (each.body != nullptr && !each.owner.empty()) optimised.compiled(each, variant::condition);
    }
  } catch (const input_error&) {  // Past a limit.
  }
  return 0;
}
