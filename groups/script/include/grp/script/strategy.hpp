#pragma once

// All that a plug-in for grpjob needs; there is nothing to link. docs/jobs.md has an example.

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace grp::script {

/// A matrix that a strategy is making, row after row. A number is a matrix of one cell.
struct matrix {
  matrix(std::size_t row_count, std::size_t column_count)
      : rows(row_count), columns(column_count), cells(rows * columns) {}

  std::span<double> operator[](std::size_t row) { return {cells.data() + row * columns, columns}; }

  std::size_t rows;
  std::size_t columns;
  std::vector<double> cells;
};

/// A matrix that a strategy has read. It stays valid and unchanged, whatever is written later.
struct matrix_view {
  std::span<const double> operator[](std::size_t row) const { return cells.subspan(row * columns, columns); }

  std::size_t rows = 0;
  std::size_t columns = 0;
  std::span<const double> cells;
  std::shared_ptr<const void> owner;
};

/// What a running strategy sees of its worker. Each `parameter` is one that the strategy declared. Only
/// `checkpoint` may be called from other threads than the strategy's own, and they must carry its exception
/// back, as `std::async` does and OpenMP does not.
class context {
 public:
  /// From 0 to `workers() - 1`.
  virtual std::size_t rank() const = 0;
  virtual std::size_t workers() const = 0;

  /// The value of an `input`. Waits if a background step has yet to bring it.
  virtual matrix_view read(const std::string& parameter) = 0;

  /// The value of a `number`, or of an `input` that holds one.
  virtual double number(const std::string& parameter) = 0;

  /// The value of a `text`, or of an `input` that holds one.
  virtual std::string text(const std::string& parameter) = 0;

  /// Sets the value of an `output`.
  virtual void write(const std::string& parameter, matrix result) = 0;
  virtual void write(const std::string& parameter, double result) = 0;
  virtual void write(const std::string& parameter, std::string result) = 0;

  /// Waits while the job is paused. If it has ended, throws something that is no `std::exception`,
  /// which the strategy must let pass. It costs about as much as locking a mutex.
  virtual void checkpoint() = 0;

 protected:
  ~context() = default;
};

/// What the script gives for a parameter.
enum class role {
  /// The name of a value to read.
  input,
  /// The name of a value to write.
  output,
  /// An expression.
  number,
  /// Any text.
  text,
};

struct parameter {
  /// The attribute in the script; neither `name` nor `on`.
  std::string name;
  role is = role::input;
  /// Stands in if the script leaves the attribute out. Without one, it is required.
  std::optional<std::string> fallback = {};
};

struct strategy {
  std::string name;
  std::vector<parameter> parameters;
  /// Several workers in one process may run it at once. An exception fails the job with its text.
  std::function<void(context&)> run;
};

/// A plug-in defines this function. The number changes whenever the types above do.
extern "C" [[gnu::visibility("default")]] void grp_strategies_1(std::vector<strategy>& offered);

}  // namespace grp::script
