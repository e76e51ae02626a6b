#pragma once

#include "express/ir/node.hpp"

namespace grp::express {

enum class sameness {
  address,   ///< Instance equality, `:=:`. Its hash differs from process to process.
  instance,  ///< The same, with a hash that every node agrees on.
  content,   ///< Value equality, `=`.
};

/// Compares values (ISO 10303-11, 12.2). UNKNOWN where an unset value decides.
logical equal_in_full(machine& m, value a, value b, sameness kind);

inline logical equal(machine& m, value a, value b, sameness kind) {
  if (a.kind() == b.kind() && (a.is(value_kind::integer) || a.is(value_kind::enumeration) ||
                               (a.is(value_kind::instance) && kind != sameness::content)))
    return truth(a.payload() == b.payload());
  if (a.is(value_kind::string) && b.is(value_kind::string)) return truth(a.text() == b.text());
  return equal_in_full(m, a, b, kind);
}

/// Values that are equal have equal hashes.
std::uint64_t hash_of(machine& m, value v, sameness kind);

/// Any comparison operator, subset and superset included.
logical compare(machine& m, op comparison, value a, value b);

/// Pairs values off with the elements of an aggregate, each of which is given out once.
class matcher {
 public:
  matcher(machine& m, value aggregate, sameness kind);

  /// Takes the first free element that equals `wanted`. Returns whether there was one.
  bool take(value wanted);
  bool taken(std::size_t position) const { return taken_[position]; }

 private:
  machine& machine_;
  value aggregate_;
  sameness kind_;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> by_hash_;
  /// For the first of each run of one hash: how many at its start are taken.
  std::vector<std::uint32_t> skipped_;
  std::vector<bool> taken_;
};

}  // namespace grp::express
