#include "groups/script/running/value.hpp"

#include <bit>
#include <stdexcept>

#include <fmt/core.h>

namespace grp::script {

static_assert(std::endian::native == std::endian::little, "nodes exchange cells as they are in memory");

value::value(matrix cells) : rows_(cells.rows), columns_(cells.columns) {
  auto owner = std::make_shared<const std::vector<double>>(std::move(cells.cells));
  data_ = {std::as_bytes(std::span{*owner}), owner};
  as_matrix();  // Refuses cells that do not fit the shape.
}

value::value(double number) : rows_(1), columns_(1) {
  auto owner = std::make_shared<const double>(number);
  data_ = {std::as_bytes(std::span{owner.get(), 1}), owner};
}

matrix_view value::as_matrix() const {
  if (is_text_) refuse("a matrix");
  std::span cells{reinterpret_cast<const double*>(data_.data().data()), data_.size() / sizeof(double)};
  if (std::size_t count = 0; __builtin_mul_overflow(rows_, columns_, &count) || count != cells.size())
    throw std::runtime_error{fmt::format("{} cannot have {} cells", describe(), cells.size())};
  return {rows_, columns_, cells, data_.owner()};
}

double value::as_number() const {
  if (is_text_ || rows_ != 1 || columns_ != 1) refuse("a number");
  return as_matrix().cells[0];
}

std::string_view value::as_text() const {
  if (!is_text_) refuse("a text");
  return data_.text();
}

value value::slice(std::size_t first_row, std::size_t count) const {
  auto result = *this;
  result.rows_ = count;
  result.data_ = data_.slice(first_row * columns_ * sizeof(double), count * columns_ * sizeof(double));
  return result;
}

std::string value::describe() const {
  return is_text_ ? "a text" : fmt::format("a {} x {} matrix", rows_, columns_);
}

void value::refuse(const std::string& wanted) const {
  throw std::runtime_error{fmt::format("{} is needed, not {}", wanted, describe())};
}

void check_movable(std::size_t bytes) {
  if (bytes <= max_moved_bytes) return;
  throw std::runtime_error{fmt::format("this would move {} MiB through one worker, and the limit is {} MiB",
                                       ((bytes - 1) >> 20) + 1, max_moved_bytes >> 20)};
}

}  // namespace grp::script
