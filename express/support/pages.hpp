#pragma once

#include <cstddef>
#include <utility>

namespace grp::express {

std::size_t page_size();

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

}  // namespace grp::express
