#include "grp/groups/error.hpp"

#include <caf/exit_reason.hpp>
#include <caf/make_message.hpp>
#include <caf/message.hpp>
#include <caf/sec.hpp>

namespace grp {
namespace {

constexpr auto category = caf::atom("grp");

}  // namespace

caf::error make_error(errc code, std::string text) {
  return {static_cast<std::uint8_t>(code), category, caf::make_message(std::move(text))};
}

bool operator==(const caf::error& error, errc code) {
  return error && error.category() == category && error.code() == static_cast<std::uint8_t>(code);
}

std::string describe(const caf::error& error) {
  if (!error) return "no error";
  const auto& context = error.context();
  auto text = context.match_elements<std::string>() ? context.get_as<std::string>(0) : std::string{};
  if (error.category() == category && !text.empty()) return text;
  std::string kind;
  if (error.category() == caf::atom("system")) {
    kind = to_string(static_cast<caf::sec>(error.code()));
  } else if (error.category() == caf::atom("exit")) {
    kind = to_string(static_cast<caf::exit_reason>(error.code()));
  } else {
    return to_string(error);
  }
  return text.empty() ? kind : kind + ": " + text;
}

}  // namespace grp
