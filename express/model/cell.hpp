#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "express/schema/shape.hpp"

namespace grp::express {

struct row;

enum class cell_kind : std::uint16_t {
  real = 0xFFF0,
  unknown_word,  ///< Text of an enumeration item or a type keyword that the schema lacks.
  long_name,     ///< As `name`, held elsewhere.
  name,          ///< A reference not yet linked; after linking, a dangling one.
  binary,        ///< Text, as Part 21 spells it.
  long_integer,
  damaged,  ///< Could not be read, which is already reported.
  derived,  ///< `*`
  unset,    ///< `$`
  typed,
  logical,
  enumeration,
  integer,
  string,
  list,
  reference,
};

/// One parameter of a model in 8 bytes. A real is itself; all else hides in the NaNs, which no
/// model can hold, as a kind and 48 bits of number or address.
class cell {
 public:
  /// Precedes the cells of a list, or the one cell of a typed value.
  struct heading {
    std::uint32_t size;
    type_tag tag;
    bool has_references;
  };

  static constexpr int payload_bits = 48;

  cell() = default;
  constexpr explicit cell(cell_kind kind, std::uint64_t payload = 0)
      : bits_(std::uint64_t{static_cast<std::uint16_t>(kind)} << payload_bits | (payload & payload_mask)) {}
  cell(cell_kind kind, const void* address) : cell(kind, reinterpret_cast<std::uintptr_t>(address)) {}
  explicit cell(double real) : bits_(std::bit_cast<std::uint64_t>(real)) {}
  explicit cell(const row* target) : cell(cell_kind::reference, target) {}

  cell_kind kind() const { return std::max(static_cast<cell_kind>(bits_ >> payload_bits), cell_kind::real); }
  bool is(cell_kind boxed) const { return static_cast<cell_kind>(bits_ >> payload_bits) == boxed; }
  bool is_real() const { return static_cast<cell_kind>(bits_ >> payload_bits) <= cell_kind::real; }
  bool is_name() const { return is(cell_kind::name) || is(cell_kind::long_name); }
  /// Whether it is a list or typed value with a reference inside.
  bool holds_references() const {
    return (is(cell_kind::list) || is(cell_kind::typed)) && head().has_references;
  }

  std::uint64_t payload() const { return bits_ & payload_mask; }
  double real() const { return std::bit_cast<double>(bits_); }
  std::int64_t integer() const {
    return is(cell_kind::integer) ? static_cast<std::int64_t>(bits_ << 16) >> 16 : *as<std::int64_t>();
  }
  std::uint64_t name() const { return is(cell_kind::name) ? payload() : *as<std::uint64_t>(); }
  row* target() const { return as<row>(); }
  /// Text is held as its length and then its bytes.
  std::string_view text() const { return {as<char>() + sizeof(std::uint32_t), *as<std::uint32_t>()}; }
  const heading& head() const { return *as<heading>(); }
  std::span<cell> elements() const { return {as<cell>() + 1, head().size}; }

  bool operator==(const cell&) const = default;

 private:
  static constexpr std::uint64_t payload_mask = (std::uint64_t{1} << payload_bits) - 1;

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(payload());
  }

  std::uint64_t bits_;
};

/// `.T.`, `.F.` and `.U.` are read as logicals, but an enumeration may have them as items.
inline symbol item_of_logical(cell stored) {
  return stored.payload() == 0 ? symbol::kw_F : stored.payload() == 1 ? symbol::kw_U : symbol::kw_T;
}

/// An entity instance. The cells of its shape's slots follow it in memory.
struct row {
  const shape* type;
  std::uint32_t index;  ///< In the order of the file.
  std::uint32_t rank;   ///< In the order of extents: by shape, then by index.
  std::uint64_t name;
  std::uint32_t line;
  bool damaged;    ///< Its record is already reported, and its values cannot be trusted.
  bool mentioned;  ///< A damaged record refers to it, so it may have more users than are known.
  bool named;      ///< False in the header section.
  bool refers;     ///< Whether its record holds any instance's name.

  cell* cells() const { return reinterpret_cast<cell*>(const_cast<row*>(this) + 1); }
};

template <class Visit>
void for_each_leaf_below(cell holder, Visit& visit) {
  for (cell& element : holder.elements()) {
    if (element.holds_references())
      for_each_leaf_below(element, visit);
    else
      visit(element);
  }
}

/// Calls `visit` on each cell in or below `holder` that is not itself a holder of references.
template <class Visit>
[[gnu::always_inline]] inline void for_each_leaf(cell& holder, Visit&& visit) {
  if (holder.holds_references())
    for_each_leaf_below(holder, visit);
  else
    visit(holder);
}

}  // namespace grp::express
