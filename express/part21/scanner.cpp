#include "express/part21/scanner.hpp"

#include <fmt/core.h>

#include <cstring>

namespace grp::express {
namespace {

const char* past_line_breaks(const char* p) {
  while (is_line_break(*p)) ++p;
  return p;
}

}  // namespace

void scanner::move_to(const char* target) {
  for (; next < target; ++next) line += ends_line(next);
  while (next > target) line -= ends_line(--next);
}

void scanner::skip_any_space() {
  do {
    for (; is_space(*next); ++next) line += ends_line(next);
  } while (*next == '/' && skip_comment());
}

bool scanner::skip_comment() {
  const char* p = past_line_breaks(next + 1);
  if (*p != '*') return false;
  while ((p = static_cast<const char*>(std::memchr(p + 1, '*', end - p - 1))) != nullptr) {
    const char* closing = past_line_breaks(p + 1);
    if (*closing != '/') continue;
    move_to(closing + 1);
    return true;
  }
  report(finding_kind::syntax, "this comment is never closed, so reading stopped here");
  cut_short = true;
  move_to(end);
  return false;
}

std::string scanner::describe_next() const {
  if (at_end()) return "the end of the file";
  if (static_cast<unsigned char>(*next) < ' ') return fmt::format("the control character {:#04x}", *next);
  const std::string_view ahead(next, std::min<std::size_t>(end - next, 100));
  if (ahead.starts_with(conflict_marker) || ahead.starts_with("=======") || ahead.starts_with(">>>>>>>"))
    return "the marker of an unresolved merge conflict";
  return fmt::format("\"{}\"", printable(ahead.substr(0, ahead.find_first_of("\r\n")), 20));
}

void scanner::report(finding_kind kind, std::uint64_t on_line, std::string message) {
  finding* added = sink.add(plain_topic(kind), {on_line, static_cast<std::uint64_t>(next - begin)});
  if (added == nullptr) return;
  added->instance = instance;
  added->entity = entity;
  added->message = std::move(message);
}

const char* find_record_start(const char* from, const char* limit, bool after_line_break) {
  for (const char* p = from; p < limit; ++p) {
    if (*p != ';' && !(after_line_break && is_line_break(*p))) continue;
    while (is_space(p[1])) ++p;
    if (p[1] != '#' || !is_digit(p[2])) continue;
    const char* after = p + 2;
    while (is_digit(*after)) ++after;
    while (is_space(*after)) ++after;
    if (*after == '=') return p + 1 < limit ? p + 1 : nullptr;
  }
  return nullptr;
}

}  // namespace grp::express
