#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "apps/grpvalidate/commands.hpp"

namespace grp::cli {

void prepare_heap() {
  constexpr int huge_page = 2 << 20;
  constexpr int first_step = 8 * huge_page;
  // This thread's heap takes one large step, and a block that is never touched fills it up to its first huge
  // page.
  mallopt(M_TOP_PAD, first_step);
  mallopt(M_MMAP_THRESHOLD, first_step);
  char* const end = static_cast<char*>(sbrk(0));
  const std::size_t gap = -reinterpret_cast<std::uintptr_t>(end) % huge_page;
  static void* volatile filler = std::malloc(mallinfo2().keepcost + gap);
  if (filler != nullptr) madvise(end + gap, first_step, MADV_HUGEPAGE);
  // Other threads' heaps start with some room, not with a system call for each page.
  mallopt(M_TOP_PAD, huge_page);
  mallopt(M_MMAP_THRESHOLD, huge_page / 2);
  mallopt(M_TRIM_THRESHOLD, first_step);
}

}  // namespace grp::cli
