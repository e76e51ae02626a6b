#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace grp::express {

/// Reading a mapped file that has since been cut short raises SIGBUS. While a mapping is watched, zeros
/// take the place of its lost pages. Readers take those for the end of the text, and source::changed tells
/// the rest.
class truncation_guard {
 public:
  /// Returns false if too many files are mapped at once.
  bool watch(std::string_view mapping);
  /// Call it before the mapping ends.
  void forget();

 private:
  std::optional<std::size_t> slot_;
};

}  // namespace grp::express
