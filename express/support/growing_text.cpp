#include "express/support/growing_text.hpp"

#include <grp/express/source.hpp>

#include <fmt/core.h>
#include <sys/mman.h>

namespace grp::express {

growing_text::~growing_text() {
  if (data_ != nullptr) munmap(data_, capacity_);
}

void growing_text::check_size(std::size_t size) {
  if (size > max_size)
    throw input_error(
        fmt::format("it is past the limit of {} GiB for a stream or an archive; check it as a plain file",
                    max_size >> 30));
}

std::span<char> growing_text::room() {
  constexpr std::size_t step = std::size_t{1} << 20;
  check_size(size_);
  if (size_ + step + source::padding > capacity_) {
    const std::size_t wanted = capacity_ + (capacity_ / 8 / step + 1) * 2 * step;
    void* grown = data_ == nullptr
                      ? mmap(nullptr, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : mremap(data_, capacity_, wanted, MREMAP_MAYMOVE);
    if (grown == MAP_FAILED)
      throw input_error(fmt::format("there is not enough memory for more than {} MiB of it", size_ >> 20));
    data_ = static_cast<char*>(grown);
    capacity_ = wanted;
    if (size_ > 0) madvise(data_, capacity_, MADV_HUGEPAGE);
  }
  return {data_ + size_, step};
}

}  // namespace grp::express
