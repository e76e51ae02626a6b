#pragma once

#include "groups/script/running/workspace.hpp"

namespace grp::script {

/// A text with placeholders: `{name}`, or `{name:.2f}` with a format for numbers. Throws
/// `std::runtime_error`.
class text_pattern {
 public:
  explicit text_pattern(const std::string& text);

  std::vector<std::string> names() const;
  std::string fill(workspace& space) const;

 private:
  struct piece {
    std::string literal;
    /// Empty in the last piece.
    std::string name;
    std::string format;
  };

  std::vector<piece> pieces_;
};

}  // namespace grp::script
