#pragma once

#include <span>
#include <string_view>

namespace grp::express {

/// Bytes of unknown number, in pages that grow without being copied. Zeros follow them.
class growing_text {
 public:
  /// For a stream, or for what an archive holds. A plain file has no such limit.
  static constexpr std::size_t max_size = std::size_t{8} << 30;

  growing_text() = default;
  growing_text(const growing_text&) = delete;
  ~growing_text();

  /// Throws input_error past `max_size`.
  static void check_size(std::size_t size);

  /// Room to write more. Throws input_error past `max_size`, or without memory.
  std::span<char> room();
  void add(std::size_t written) { size_ += written; }
  std::string_view text() const { return {data_, size_}; }

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace grp::express
