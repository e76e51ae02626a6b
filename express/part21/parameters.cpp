#include "express/part21/parameters.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "express/part21/runs.hpp"

namespace grp::express {
namespace {

/// So many digits always fit a cell.
constexpr std::ptrdiff_t short_digits = 14;

constexpr bool ends_value(char c) { return c == ',' || c == ')'; }

template <class Test>
bool consists_of(std::string_view text, Test test) {
  return !text.empty() && std::ranges::all_of(text, test);
}

bool is_keyword(std::string_view token) {
  if (token.starts_with('!')) token.remove_prefix(1);
  return consists_of(token, is_word) && !is_digit(token[0]);
}

}  // namespace

bool parameter_reader::fail(std::string_view expected) {
  problem = fmt::format("expected {}, found {}", expected, text_.describe_next());
  return false;
}

cell parameter_reader::damaged(finding_kind kind, std::string message) {
  text_.report(kind, std::move(message));
  has_damage = true;
  return cell(cell_kind::damaged);
}

cell parameter_reader::text(cell_kind kind, std::string_view bytes) {
  static constexpr std::uint32_t empty = 0;
  if (bytes.empty()) return {kind, &empty};
  if (bytes.size() > UINT32_MAX) throw input_error("past the limit of 4 GiB for one string");
  auto* length = static_cast<std::uint32_t*>(memory_.allocate(sizeof(std::uint32_t) + bytes.size()));
  *length = static_cast<std::uint32_t>(bytes.size());
  std::memcpy(length + 1, bytes.data(), bytes.size());
  return {kind, length};
}

inline cell parameter_reader::shared_string(std::string_view bytes) {
  if (bytes.empty() || bytes.size() > 20) return text(cell_kind::string, bytes);
  cell& recent = recent_strings_[quick_hash(bytes) % recent_strings_.size()];
  if (!recent.is(cell_kind::string) || !same_token(recent.text(), bytes))
    recent = text(cell_kind::string, bytes);
  return recent;
}

std::string_view parameter_reader::fold_case(std::string_view keyword) {
  folded_ = upper_case(keyword);
  if (folded_ != keyword)
    text_.report(finding_kind::syntax,
                 fmt::format("lower-case letters in {}: Part 21 needs upper case", printable(keyword)));
  return folded_;
}

std::string_view parameter_reader::take_keyword() {
  const char* after = skip_keyword(text_.next);
  if (*after != '(') return fold_case(text_.take_keyword());
  return {std::exchange(text_.next, after), after};
}

[[gnu::always_inline]] inline bool parameter_reader::read_plain_number() {
  const char* start = text_.next;
  const char* digits = start + (*start == '-');
  std::uint64_t whole = 0;
  const char* after = read_digits(digits, whole);
  if (after == digits || after - digits > short_digits) return false;
  cell result(cell_kind::integer, digits == start ? whole : -whole);
  if (*after == '.') {
    const char* fraction = after + 1;
    after = ends_value(*fraction) ? fraction : read_digits(fraction, whole);
    double real = 0;
    if (ends_value(*after) && after - digits <= 19 && whole >> 53 == 0) {
      // Both are exact, so their quotient is rounded rightly.
      real = static_cast<double>(static_cast<std::int64_t>(whole)) /
             static_cast<double>(static_cast<std::int64_t>(powers_of_ten[after - fraction]));
      if (digits != start) real = -real;
    } else {
      const auto parsed = fast_float::from_chars(start, text_.end, real);
      if (parsed.ec != std::errc() || std::isinf(real) || *after == 'e') return false;
      after = parsed.ptr;
    }
    result = cell(real);
  }
  if (!ends_value(*after)) return false;
  text_.next = after;
  push(result);
  return true;
}

// Each case takes a short cut when the token is regular and a separator follows at once.
[[gnu::always_inline]] inline bool parameter_reader::read_value(int depth) {
  text_.skip_space();
  const char* start = text_.next;
  switch (*start) {
    case '#': {
      std::uint64_t number = 0;
      const char* after = read_digits(start + 1, number);
      if (!ends_value(*after) || after == start + 1 || after - start > short_digits) break;
      text_.next = after;
      ++references_;
      push(cell(cell_kind::name, number));
      return true;
    }
    case '$':
    case '*':
      if (!ends_value(start[1])) break;
      ++text_.next;
      push(cell(*start == '$' ? cell_kind::unset : cell_kind::derived));
      return true;
    case '(': ++text_.next; return read_nested(cell_kind::list, 0, depth);
    case '\'': return read_string();
    case '.': {
      const char* after = skip_keyword(start + 1);
      if (!is_upper(start[1]) || *after != '.' || !ends_value(after[1])) break;
      text_.next = after + 1;
      push(enumeration({start + 1, after}));
      return true;
    }
    default:
      if (!is_upper(*start)) return read_plain_number() || read_irregular(depth);
      const char* after = skip_keyword(start);
      if (*after != '(') break;
      text_.next = after + 1;
      return read_typed({start, after}, depth);
  }
  return read_irregular(depth);
}

bool parameter_reader::read_list(int depth) {
  if (text_.accept(')')) return true;
  while (read_value(depth)) {
    if (*text_.next == ',') {
      ++text_.next;
    } else if (text_.accept(')')) {
      return true;
    } else if (!text_.accept(',')) {
      return fail("',' or ')'");
    }
  }
  return false;
}

bool parameter_reader::read_nested(cell_kind kind, type_tag tag, int depth) {
  if (depth == max_nesting) {
    problem = fmt::format("parameters are nested past the limit of {} levels", max_nesting);
    return false;
  }
  const std::size_t first = cells().size();
  const std::uint64_t references_before = references_;
  if (!read_list(depth + 1)) return false;
  cell* elements = stack_.data() + first;
  if (has_gap) top_ = std::remove(elements, top_, gap);
  const auto count = static_cast<std::uint32_t>(top_ - elements);
  auto* head = static_cast<cell::heading*>(memory_.allocate(sizeof(cell) * (count + std::size_t{1})));
  *head = {count, tag, references_ != references_before};
  const cell result(kind, head);
  for (std::uint32_t i = 0; i < count; ++i) result.elements()[i] = elements[i];
  top_ = elements;
  push(result);
  return true;
}

bool parameter_reader::read_typed(std::string_view keyword, int depth) {
  const type* named = schema_.find_keyword(keyword);
  const bool known = named != nullptr && named->kind != type_kind::entity;
  const cell unknown = known ? cell() : text(cell_kind::unknown_word, fmt::format("{}(...)", keyword));
  if (!read_nested(cell_kind::typed, known ? named->tag : 0, depth)) return false;
  cell& result = top_[-1];
  if (result.elements().size() != 1) {
    result = damaged(finding_kind::syntax, "a typed parameter must hold exactly one value");
  } else if (result.elements()[0].is(cell_kind::damaged)) {
    result = cell(cell_kind::damaged);
  } else if (!known) {
    result = unknown;
    has_damage = true;
  }
  return true;
}

bool parameter_reader::read_string() {
  const char* start = text_.next;
  const char* after = skip_plain_text(start + 1);
  if (*after == '\'' && ends_value(after[1])) {
    text_.next = after + 1;
    push(shared_string({start + 1, after}));
    return true;
  }
  const std::optional<std::string_view> decoded = text_.take_string();
  if (!decoded) {
    problem = "this string is never closed";
    return false;
  }
  // A string that lacks its closing quote ends at the opening quote of a later record's.
  const char* following = text_.next;
  while (is_space(*following)) ++following;
  const bool ends_well = ends_value(*following) || *following == '/';
  if ((!ends_well || restart == nullptr) && find_record_start(start, text_.next, true) != nullptr)
    restart = start;
  push(text(cell_kind::string, *decoded));
  return true;
}

cell parameter_reader::enumeration(std::string_view item) {
  if (item == "T" || item == "F" || item == "U")
    return cell(cell_kind::logical, item == "T" ? 2 : item == "U");
  const symbol known = schema_.all().symbols.find(item);
  if (known != symbol::none) return cell(cell_kind::enumeration, static_cast<std::uint64_t>(known));
  has_damage = true;
  return text(cell_kind::unknown_word, fmt::format(".{}.", item));
}

cell parameter_reader::name(std::string_view token) {
  const std::string_view digits = token.substr(1);
  if (token[0] == '@' || is_keyword(digits))
    return damaged(finding_kind::not_evaluated,
                   fmt::format("the external reference {} was not followed", printable(token)));
  std::uint64_t number = 0;
  if (!consists_of(digits, is_digit) ||
      std::from_chars(digits.begin(), digits.end(), number).ec != std::errc())
    return damaged(finding_kind::syntax,
                   fmt::format("{} is not an instance name of up to 64 bits", printable(token)));
  ++references_;
  if (number >> cell::payload_bits == 0) return cell(cell_kind::name, number);
  return {cell_kind::long_name, memory_.make(number)};
}

cell parameter_reader::number(std::string_view token) {
  const std::string shown = printable(token);
  const std::string_view digits = token.substr(token[0] == '+' || token[0] == '-' ? 1 : 0);
  const char* first = token[0] == '+' ? digits.data() : token.data();
  const char* last = token.data() + token.size();
  if (consists_of(digits, is_digit)) {
    std::int64_t whole = 0;
    if (std::from_chars(first, last, whole).ec != std::errc())
      return damaged(finding_kind::syntax, fmt::format("the integer {} does not fit 64 bits", shown));
    const cell small(cell_kind::integer, static_cast<std::uint64_t>(whole));
    return small.integer() == whole ? small : cell(cell_kind::long_integer, memory_.make(whole));
  }
  double real = 0;
  const bool numeric = !digits.empty() && (is_digit(digits[0]) || digits[0] == '.');
  if (!numeric || fast_float::from_chars(first, last, real).ptr != last)
    return damaged(finding_kind::syntax, fmt::format("{} is not a value", shown));
  if (std::isinf(real))
    return damaged(finding_kind::syntax, fmt::format("the real {} is out of range", shown));
  const char* need = digits[0] == '.'                             ? "a digit before the decimal point"
                     : digits.find('.') == std::string_view::npos ? "a decimal point"
                     : digits.find('e') != std::string_view::npos ? "an upper-case E"
                                                                  : nullptr;
  if (need != nullptr) text_.report(finding_kind::syntax, fmt::format("the real {} needs {}", shown, need));
  return cell(real);
}

cell parameter_reader::binary(std::string_view digits) {
  const bool well_formed = consists_of(digits, [](char c) { return hex_value(c) >= 0; }) &&
                           digits[0] <= (digits.size() == 1 ? '0' : '3');
  if (well_formed) return text(cell_kind::binary, fold_case(digits));
  return damaged(finding_kind::syntax,
                 fmt::format("\"{}\" is not a binary: that is a digit from 0 to 3, then hexadecimal digits",
                             printable(digits)));
}

/// Reads a binary, or a resource of edition 3.
bool parameter_reader::read_delimited(char closing) {
  ++text_.next;
  const std::string_view inside = text_.take_while([=](char c) { return c != closing && c != ';'; });
  if (!text_.accept(closing)) return fail(fmt::format("a closing {}", closing));
  push(closing == '"'
           ? binary(inside)
           : damaged(finding_kind::not_evaluated,
                     fmt::format("the external reference <{}> was not followed", printable(inside))));
  return true;
}

bool parameter_reader::read_irregular(int depth) {
  if (ends_value(*text_.next)) {
    damaged(finding_kind::syntax, "a doubled or stray comma, with no value beside it");
    has_gap = true;
    push(gap);
    return true;
  }
  if (*text_.next == '"' || *text_.next == '<') return read_delimited(*text_.next == '<' ? '>' : '"');
  const char* start = text_.next;
  const std::string token(text_.take_while([](char c) {
    return static_cast<unsigned char>(c) > ' ' &&
           std::string_view(",();'\"=/").find(c) == std::string_view::npos;
  }));
  if (token.empty()) return fail("a value");
  if (text_.accept('=')) {  // The next record has begun.
    restart = restart != nullptr ? restart : start - 1;
    text_.move_to(start);
    problem = "the record is not closed";
    return false;
  }
  const bool opens = text_.accept('(');
  if (opens && is_keyword(token) && upper_case(token) != "NAN")
    return read_typed(std::string(fold_case(token)), depth);
  if (opens) {  // As in -nan(ind).
    const std::string spelling = fmt::format("{}({})", token, text_.take_while(is_word));
    if (!text_.accept(')')) return fail("')'");
    push(number(spelling));
  } else if (token == "$" || token == "*") {
    push(cell(token == "$" ? cell_kind::unset : cell_kind::derived));
  } else if (token[0] == '#' || token[0] == '@') {
    push(name(token));
  } else if (token.size() > 2 && token[0] == '.' && token.back() == '.' &&
             is_keyword(token.substr(1, token.size() - 2))) {
    push(enumeration(fold_case(token).substr(1, token.size() - 2)));
  } else {
    push(number(token));
  }
  return true;
}

}  // namespace grp::express
