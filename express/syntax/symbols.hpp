#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "express/support/arena.hpp"

namespace grp::express {

// clang-format off
#define GRP_RESERVED_WORDS(X) \
  X(ABSTRACT) X(AGGREGATE) X(ALIAS) X(AND) X(ANDOR) X(ARRAY) X(AS) X(BAG) X(BEGIN) X(BINARY) X(BOOLEAN) \
  X(BY) X(CASE) X(CONSTANT) X(DERIVE) X(DIV) X(ELSE) X(END) X(END_ALIAS) X(END_CASE) X(END_CONSTANT) \
  X(END_ENTITY) X(END_FUNCTION) X(END_IF) X(END_LOCAL) X(END_PROCEDURE) X(END_REPEAT) X(END_RULE) \
  X(END_SCHEMA) X(END_SUBTYPE_CONSTRAINT) X(END_TYPE) X(ENTITY) X(ENUMERATION) X(ESCAPE) X(FOR) X(FROM) \
  X(FUNCTION) X(GENERIC) X(IF) X(IN) X(INTEGER) X(INVERSE) X(LIKE) X(LIST) X(LOCAL) X(LOGICAL) X(MOD) X(NOT) \
  X(NUMBER) X(OF) X(ONEOF) X(OPTIONAL) X(OR) X(OTHERWISE) X(PROCEDURE) X(QUERY) X(REAL) X(REPEAT) X(RETURN) \
  X(RULE) X(SCHEMA) X(SELECT) X(SET) X(SKIP) X(STRING) X(SUBTYPE) X(SUPERTYPE) X(THEN) X(TO) X(TYPE) \
  X(UNIQUE) X(UNTIL) X(VAR) X(WHERE) X(WHILE) X(XOR)

// Words with a meaning that may also name things: older schemas predate some, and misuse others.
#define GRP_KNOWN_WORDS(X) \
  X(BASED_ON) X(EXTENSIBLE) X(FIXED) X(GENERIC_ENTITY) X(REFERENCE) X(RENAMED) X(SUBTYPE_CONSTRAINT) \
  X(TOTAL_OVER) X(USE) X(WITH) X(SELF) X(TRUE) X(FALSE) X(UNKNOWN) X(PI) X(CONST_E) X(INSERT) X(REMOVE) \
  X(F) X(U) X(T)

/// An identifier, without regard to letter case. Keywords have fixed numbers.
enum class symbol : std::uint32_t {
  none,
#define GRP_ENUMERATOR(word) kw_##word,
  GRP_RESERVED_WORDS(GRP_ENUMERATOR) GRP_KNOWN_WORDS(GRP_ENUMERATOR)
#undef GRP_ENUMERATOR
};
// clang-format on

constexpr bool is_reserved(symbol word) { return word != symbol::none && word < symbol::kw_BASED_ON; }

class symbol_table {
 public:
  symbol_table();

  symbol intern(std::string_view any_case);
  /// Returns symbol::none for a word that was never interned.
  symbol find(std::string_view upper_case) const;
  std::string_view upper(symbol word) const { return words_[static_cast<std::size_t>(word)]; }
  std::size_t size() const { return words_.size(); }

 private:
  arena storage_;
  std::vector<std::string_view> words_;
  absl::flat_hash_map<std::string_view, symbol> numbers_;
  std::string folded_;
};

}  // namespace grp::express
