#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace grp::express {

/// Zeroed memory straight from the kernel. Pages cost nothing until they are touched.
class pages {
 public:
  /// `dense` memory will all be touched, so it is worth huge pages.
  enum class use { sparse, dense };

  pages() = default;
  /// Throws std::bad_alloc.
  pages(std::size_t size, use expected);
  pages(pages&& other) noexcept { *this = std::move(other); }
  pages& operator=(pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(mapped_, other.mapped_);
    return *this;
  }
  ~pages();

  char* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
  bool mapped_ = false;
};

/// A fixed number of elements whose bytes start as zero.
template <class T>
class zeroed_array {
 public:
  zeroed_array() = default;
  explicit zeroed_array(std::size_t size, pages::use expected = pages::use::dense)
      : memory_(sizeof(T[1]) * size, expected), size_(size) {}

  T* data() const { return reinterpret_cast<T*>(memory_.data()); }
  T& operator[](std::size_t index) const { return data()[index]; }
  std::size_t size() const { return size_; }

 private:
  pages memory_;
  std::size_t size_ = 0;
};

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
