#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "express/support/pages.hpp"

namespace grp::express {

/// Allocates by moving a pointer, and frees in stack order or all at once. Runs no destructors.
class arena {
 public:
  struct mark {
    std::size_t blocks;
    char* top;
  };

  void* allocate(std::size_t size) {
    size = (size + 7) & ~std::size_t{7};
    if (static_cast<std::size_t>(end_ - top_) < size) [[unlikely]]
      grow(size);
    return std::exchange(top_, top_ + size);
  }

  template <class T>
  T* make(const T& initial) {
    static_assert(std::is_trivially_destructible_v<T>);
    return new (allocate(sizeof(T))) T(initial);
  }

  template <class T>
  std::span<T> copy(std::span<const T> items) {
    auto* first = static_cast<T*>(allocate(items.size_bytes()));
    if (!items.empty()) std::memcpy(first, items.data(), items.size_bytes());
    return {first, items.size()};
  }

  std::string_view copy(std::string_view text) { return {copy(std::span(text)).data(), text.size()}; }

  mark position() const { return {used_, top_}; }

  /// Frees everything allocated since `earlier`.
  void release(mark earlier) {
    if (earlier.blocks != used_) [[unlikely]] {
      used_ = earlier.blocks;
      end_ = used_ == 0 ? nullptr : blocks_[used_ - 1].data() + blocks_[used_ - 1].size();
    }
    top_ = earlier.top;
  }

  /// The size of the blocks in use.
  std::size_t footprint() const;

 private:
  void grow(std::size_t size);

  char* top_ = nullptr;
  char* end_ = nullptr;
  std::size_t used_ = 0;  ///< Blocks beyond this many are kept for reuse.
  std::vector<pages> blocks_;
};

}  // namespace grp::express
