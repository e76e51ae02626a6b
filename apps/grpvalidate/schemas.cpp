#include <fmt/core.h>

#include "apps/grpvalidate/commands.hpp"
#include "express/support/sha256.hpp"
#include "express/support/text.hpp"

namespace grp::cli {

exit_status list_schemas(const express::schema_library::settings& given) {
  express::schema_library library(given);
  const auto print_row = [](std::string_view name, std::string_view edition, std::string_view place) {
    fmt::print("{:<16}{:<32}{}\n", name, edition, place);
  };
  print_row("NAME", "EDITION", "FILE");
  for (const express::published_schema& entry : express::published_schemas()) {
    const std::optional<std::filesystem::path> file = library.find_file(entry.file);
    const bool differs = file && express::sha256(express::source::open(*file).text()) != entry.sha256;
    print_row(std::filesystem::path(entry.file).stem().string(), entry.edition,
              file ? file->string() + (differs ? " (differs from the published file)" : "") : "missing");
  }
  fmt::print("\n`grpvalidate schemas fetch NAME` downloads one into {}\n",
             express::schema_library::cache_folder().string());
  return exit_status::valid;
}

exit_status check_schemas(const express::schema_library::settings& given) {
  express::schema_library library(given);
  const express::schema compiled = library.choose("").rules;
  const std::vector<express::schema_fault> faults = compiled.faults();
  for (const express::schema_fault& fault : faults)
    fmt::print("{}:{}:{}: error: {}\n", fault.file, fault.line, fault.column, fault.message);
  for (const express::known_defect& defect : compiled.defects())
    fmt::print("{}: known defect: {}\n", defect.rule, defect.reason);
  const std::size_t files = compiled.sources().schemas.size() + compiled.sources().found.size();
  fmt::print("{}: {} in {}\n", compiled.name().empty() ? "no schema" : compiled.name(),
             express::counted(faults.size(), "fault"), express::counted(files, "file"));
  return faults.empty() ? exit_status::valid : exit_status::invalid;
}

exit_status show_ir(const express::schema_library::settings& given, const std::string& declared,
                    express::pass_set passes) {
  const std::string listing = express::schema_library(given).choose("").rules.listing(declared, passes);
  if (listing.empty())
    throw std::runtime_error(fmt::format("the schema has no function or rule in {}", declared));
  fmt::print("{}", listing);
  return exit_status::valid;
}

}  // namespace grp::cli
