#pragma once

#include "express/model/cell.hpp"

namespace grp::express {

/// In this order, AND is the minimum and OR the maximum.
enum class logical : std::uint8_t { no, unknown, yes };

constexpr logical truth(bool holds) { return holds ? logical::yes : logical::no; }
constexpr logical operator!(logical x) { return static_cast<logical>(2 - static_cast<int>(x)); }

constexpr std::string_view name_of(logical x) {
  return x == logical::yes ? "TRUE" : x == logical::no ? "FALSE" : "UNKNOWN";
}

enum class value_kind : std::uint8_t {
  unset,  ///< `?`
  logical,
  integer,
  real,
  enumeration,
  instance,
  string,
  binary,  ///< Text of the digits 0 and 1.
  constructed,
  array,
  list,
  bag,
  set,
  initialiser,  ///< `[...]`, until its context gives it a kind.
};

/// Where the elements of an aggregate, or the bytes of a string, are.
enum class storage : std::uint8_t {
  model,    ///< Cells or text that last as long as the model. Any empty aggregate too.
  scratch,  ///< In the machine's arena, until that is released.
  owned,    ///< Scratch that only one variable sees, so it may change in place.
  shared,   ///< Never changed or freed while the model lasts.
};

struct constructed;
struct buffer;

/// A run-time value, small enough to travel in two registers. All zero bits are `?`.
class value {
 public:
  value() = default;
  value(value_kind kind, storage form, type_tag tag, std::uint32_t size, std::uint64_t payload)
      : head_(static_cast<std::uint64_t>(kind) | static_cast<std::uint64_t>(form) << 8 |
              std::uint64_t{tag} << 16 | std::uint64_t{size} << 32),
        payload_(payload) {}
  value(value_kind kind, storage form, type_tag tag, std::size_t size, const void* address)
      : value(kind, form, tag, static_cast<std::uint32_t>(size), reinterpret_cast<std::uintptr_t>(address)) {}

  static value of(logical x, type_tag tag = 0) {
    return scalar(value_kind::logical, tag, static_cast<std::uint64_t>(x));
  }
  static value of(std::int64_t x, type_tag tag = 0) {
    return scalar(value_kind::integer, tag, static_cast<std::uint64_t>(x));
  }
  static value count(std::size_t x) { return of(static_cast<std::int64_t>(x)); }
  static value of(double x, type_tag tag = 0) {
    return scalar(value_kind::real, tag, std::bit_cast<std::uint64_t>(x));
  }
  static value of(symbol item, type_tag tag) {
    return scalar(value_kind::enumeration, tag, static_cast<std::uint64_t>(item));
  }
  static value of(const row& instance) { return {value_kind::instance, storage::model, 0, 0, &instance}; }
  static value of(const constructed& entity) {
    return {value_kind::constructed, storage::scratch, 0, 0, &entity};
  }
  static value of(std::string_view text, storage form, value_kind kind = value_kind::string,
                  type_tag tag = 0) {
    return {kind, form, tag, text.size(), text.data()};
  }
  static value of(std::span<const cell> cells, value_kind kind, type_tag tag = 0) {
    return {kind, storage::model, tag, cells.size(), cells.data()};
  }
  static value empty(value_kind kind) { return of(std::span<const cell>(), kind); }

  value_kind kind() const { return static_cast<value_kind>(head_); }
  storage form() const { return static_cast<storage>(head_ >> 8); }
  /// The declared type that it came from, or 0.
  type_tag tag() const { return static_cast<type_tag>(head_ >> 16); }
  /// Elements of an aggregate, or bytes of a string.
  std::uint32_t size() const { return static_cast<std::uint32_t>(head_ >> 32); }
  std::uint64_t payload() const { return payload_; }

  bool is(value_kind wanted) const { return kind() == wanted; }
  bool is_unset() const { return is(value_kind::unset); }
  bool is_number() const { return is(value_kind::integer) || is(value_kind::real); }
  bool is_text() const { return is(value_kind::string) || is(value_kind::binary); }
  bool is_entity() const { return is(value_kind::instance) || is(value_kind::constructed); }
  bool is_aggregate() const { return kind() >= value_kind::array; }
  /// Whether it points at nothing in an arena.
  bool is_scalar() const { return kind() <= value_kind::instance; }

  /// UNKNOWN for anything that is not a logical.
  logical as_logical() const {
    return is(value_kind::logical) ? static_cast<logical>(payload_) : logical::unknown;
  }
  std::int64_t integer() const { return static_cast<std::int64_t>(payload_); }
  double real() const { return std::bit_cast<double>(payload_); }
  double number() const { return is(value_kind::real) ? real() : static_cast<double>(integer()); }
  symbol item() const { return static_cast<symbol>(payload_); }
  const row& instance() const { return *reinterpret_cast<const row*>(payload_); }
  constructed& entity() const { return *reinterpret_cast<constructed*>(payload_); }
  std::string_view text() const { return {reinterpret_cast<const char*>(payload_), size()}; }
  const cell* cells() const { return reinterpret_cast<const cell*>(payload_); }
  value* values() const { return reinterpret_cast<value*>(payload_); }
  buffer& header() const;
  const shape& entity_shape() const;

  value with_kind(value_kind kind) const { return {kind, form(), tag(), size(), payload_}; }
  value with_form(storage form) const { return {kind(), form, tag(), size(), payload_}; }
  value with_tag(type_tag tag) const { return {kind(), form(), tag, size(), payload_}; }
  value with_size(std::uint32_t size) const { return {kind(), form(), tag(), size, payload_}; }

  /// The same bits, which is not equality in EXPRESS.
  bool operator==(const value&) const = default;

 private:
  static value scalar(value_kind kind, type_tag tag, std::uint64_t payload) {
    return {kind, storage::model, tag, std::uint32_t{0}, payload};
  }

  std::uint64_t head_;
  std::uint64_t payload_;
};

/// Precedes the elements of a computed aggregate. Values are views of its first elements, so the
/// longest view can grow in place without the others noticing.
struct buffer {
  std::uint32_t capacity;
  std::uint32_t used;
  std::int64_t low;      ///< The first index of an array.
  std::uint64_t serial;  ///< Never repeats for different contents, though an address may.
};

/// An entity value made by a rule. It lies outside the model. Its slots follow it in memory.
struct constructed {
  const shape* type;

  value* slots() { return reinterpret_cast<value*>(this + 1); }
};

inline buffer& value::header() const { return reinterpret_cast<buffer*>(payload_)[-1]; }
inline const shape& value::entity_shape() const {
  return *(is(value_kind::instance) ? instance().type : entity().type);
}

constexpr value_kind aggregate_kind(type_kind declared) {
  switch (declared) {
    case type_kind::array: return value_kind::array;
    case type_kind::bag: return value_kind::bag;
    case type_kind::set: return value_kind::set;
    default: return value_kind::list;
  }
}

/// Why an evaluation gave no result.
struct fault {
  /// Whether FALSE AND, and TRUE OR, still have their value beside it. Running out is never
  /// absorbed, as what had been tried by then would show in the result.
  bool absorbable;
  std::string_view message;
};

namespace faults {
inline constexpr fault out_of_steps{false, "its evaluation ran past the limit of steps"};
inline constexpr fault out_of_memory{false, "its evaluation ran past the limit of memory"};
inline constexpr fault endless{
    false, "its recursion does not end: the data has a cycle, or is nested past the limit"};
/// A rewrite does not apply to this data. An enclosing `attempt` takes the long way.
inline constexpr fault declined{false, "a rewrite declined"};
/// Raised only by a program that watches for it.
inline constexpr fault damage{false, "it rests on a record that could not be read"};
inline constexpr fault division_by_zero{true, "it divides by zero"};
inline constexpr fault out_of_domain{true, "it applies a mathematical function outside its domain or range"};
inline constexpr fault bad_index{true, "it assigns to an element that does not exist"};
inline constexpr fault computed_bound{true,
                                      "it asks for a bound that depends on an instance out of its reach"};
}  // namespace faults

}  // namespace grp::express
