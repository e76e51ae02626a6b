#include <fmt/core.h>

#include <charconv>

#include "apps/grpvalidate/commands.hpp"

namespace grp::cli {

exit_status explain(const check_request& request, const std::string& instance) {
  const std::string_view digits = std::string_view(instance).substr(instance.starts_with('#') ? 1 : 0);
  std::uint64_t name = 0;
  if (const auto [end, error] = std::from_chars(digits.begin(), digits.end(), name);
      error != std::errc() || end != digits.end())
    throw std::runtime_error(fmt::format("{} is not the name of an instance, such as '#123'", instance));
  express::schema_library::settings settings = request.schemas;
  settings.fetch = [&](const express::published_schema& wanted) { offer_to_fetch(wanted, request.fetching); };
  express::schema_library schemas(settings);
  const express::source text = express::source::open(request.inputs.at(0));
  const express::schema_choice& choice = schemas.choose_for(text);
  fmt::print("{}", express::checker(choice.rules, text).describe(name, text));
  fmt::print("\nSchema {} from {}{}\n", choice.rules.name(), choice.rules.file(),
             choice.nearest_match ? ", which is only the nearest match" : "");
  return exit_status::valid;
}

}  // namespace grp::cli
