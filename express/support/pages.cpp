#include "express/support/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <new>

namespace grp::express {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
/// Below this, a mapping costs more than it saves.
constexpr std::size_t smallest_mapping = std::size_t{64} << 10;

char* map(std::size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(memory);
}

}  // namespace

std::size_t page_size() { return static_cast<std::size_t>(getpagesize()); }

pages::pages(std::size_t size, use expected)
    : size_(size), mapped_(size >= (expected == use::sparse ? smallest_mapping : huge_page / 2)) {
  if (!mapped_) {
    data_ = static_cast<char*>(std::calloc(size + 1, 1));
    if (data_ == nullptr) throw std::bad_alloc();
  } else if (expected == use::sparse || size < huge_page) {
    data_ = map(size);
    if (expected == use::sparse) madvise(data_, size, MADV_NOHUGEPAGE);
  } else {
    // Only the start is aligned: a huge page for the tail would be mostly waste.
    const std::size_t page = page_size();
    size_ = (size + page - 1) / page * page;
    char* wide = map(size_ + huge_page);
    const std::size_t lead = -reinterpret_cast<std::uintptr_t>(wide) & (huge_page - 1);
    data_ = wide + lead;
    if (lead != 0) munmap(wide, lead);
    munmap(data_ + size_, huge_page - lead);
    madvise(data_, size_, MADV_HUGEPAGE);
  }
}

pages::~pages() {
  if (!mapped_)
    std::free(data_);
  else
    munmap(data_, size_);
}

}  // namespace grp::express
