#pragma once

#include <span>
#include <string>
#include <string_view>

#include "express/syntax/op.hpp"
#include "express/syntax/symbols.hpp"

namespace grp::express {

/// A name as written. The text points into the schema's source, which also locates it.
struct identifier {
  symbol id = symbol::none;
  std::string_view text;

  explicit operator bool() const { return id != symbol::none; }
};

/// An expression or a statement as written. Optional operands are null.
struct ast {
  op kind;
  std::uint16_t height;
  identifier word;  ///< The name that it carries, or else the token that locates it.
  std::span<const ast* const> operands;

  const ast& operator[](std::size_t i) const { return *operands[i]; }
};

/// Something wrong in a schema's text. Thrown while parsing and lowering, and caught at the
/// declaration or rule that it disables.
struct text_fault {
  const char* where;
  std::string message;
};

}  // namespace grp::express
