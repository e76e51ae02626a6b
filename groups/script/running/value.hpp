#pragma once

#include <cstdint>

#include "grp/groups/bytes.hpp"
#include "grp/script/strategy.hpp"

namespace grp::script {

/// The most that one step moves to or from one worker. A link refuses to queue twice as much.
inline constexpr std::size_t max_moved_bytes = std::size_t{512} << 20;

/// What a name stands for: a matrix or a text. It is immutable, and copies share their data. Asking for
/// what it is not throws `std::runtime_error`.
class value {
 public:
  /// A matrix without rows.
  value() = default;
  explicit value(matrix cells);
  explicit value(double number);
  explicit value(std::string text) : is_text_(true), data_(std::move(text)) {}

  bool is_text() const { return is_text_; }
  std::size_t size_in_bytes() const { return data_.size(); }

  matrix_view as_matrix() const;
  double as_number() const;
  std::string_view as_text() const;

  /// Shares some rows of a matrix, which must have them.
  value slice(std::size_t first_row, std::size_t count) const;

  /// As in "a 2 x 3 matrix".
  std::string describe() const;

  template <class Inspector>
  friend typename Inspector::result_type inspect(Inspector& f, value& x) {
    return f(x.is_text_, x.rows_, x.columns_, x.data_);
  }

 private:
  [[noreturn]] void refuse(const std::string& wanted) const;

  bool is_text_ = false;
  std::uint64_t rows_ = 0;
  std::uint64_t columns_ = 0;
  /// Raw cells, which cross the network many times faster than CAF's encoding and keep NaN.
  bytes data_;
};

/// Throws `std::runtime_error` if a step may not move that many bytes.
void check_movable(std::size_t bytes);

}  // namespace grp::script
