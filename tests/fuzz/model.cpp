// Any text is read and checked to findings in valid UTF-8, and the reader's chunks change none.

#include <grp/express/checker.hpp>

#include <cstdlib>

#include "express/check/schema_state.hpp"
#include "express/part21/sections.hpp"
#include "express/support/text.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace grp::express {
namespace {

std::string reading_findings(const source& file, const schema& rules, std::size_t chunk_size) {
  static const schema of_header({.schemas = {source::from_text("", std::string(header_schema_text()))}});
  const header start = read_header(file, of_header.internals().declared, finding_limit::none);
  findings found;
  std::string text = std::to_string(
      read_sections(file, start, rules.internals().declared, found, finding_limit::none, chunk_size)->size());
  trim(found, finding_limit::none);
  for (const finding_group& group : found)
    for (const finding& each : group.listed) text.append(std::to_string(each.at.line)).append(each.message);
  return text;
}

void try_model(const source& file) {
  static const schema rules({.schemas = {source::open(GRP_SEEDS "/schema/all_types.exp")}});
  for (const finding_group& group : check(rules, file))
    for (const finding& each : group.listed)
      if (!is_utf8(each.message) || !is_utf8(each.entity)) std::abort();
  if (reading_findings(file, rules, 64) != reading_findings(file, rules, 1 << 20)) std::abort();
}

}  // namespace
}  // namespace grp::express

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    grp::express::try_model(grp::express::source::from_text("m.stp", std::string(data, data + size)));
  } catch (const grp::express::input_error&) {  // Of another format.
  }
  return 0;
}
