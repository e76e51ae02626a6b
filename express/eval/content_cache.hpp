#pragma once

#include <array>
#include <optional>
#include <vector>

#include "express/ir/node.hpp"

namespace grp::express {

/// Evaluates `by_content` nodes on one thread. Models repeat a few directions and points under many names,
/// and rules compute much from them.
///
/// An instance that refers to no other can differ from one with the same attributes only in its users. So a
/// result is computed on a confined machine, which declines to look at those, and then holds for both.
class content_cache {
 public:
  value evaluate(const node& tree, machine& m, value* frame);

 private:
  using inputs = std::array<const row*, 2>;

  struct entry {
    const node* tree = nullptr;
    inputs seen{};
    /// Absent where it depends on more than the content, or cannot be kept.
    std::optional<value> result;
  };

  std::vector<entry> entries_;
};

}  // namespace grp::express
