#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "apps/grpvalidate/commands.hpp"

namespace grp::cli {

void tune_heap_for(const std::vector<std::filesystem::path>& files) {
  constexpr int huge_page = 2 << 20;
  std::error_code unknown;
  if (files.size() != 1 || std::filesystem::file_size(files.front(), unknown) > huge_page / 2) {
    mallopt(M_MMAP_THRESHOLD, huge_page / 2);  // Large blocks go back to the system at once.
    mallopt(M_TOP_PAD, huge_page / 2);
    return;
  }
  // All threads share one heap of huge pages. A block that is never touched takes up the room before the
  // first.
  constexpr int step = 16 * huge_page;
  constexpr std::size_t block_header = 64;
  mallopt(M_ARENA_MAX, 1);
  for (const int option : {M_TOP_PAD, M_MMAP_THRESHOLD, M_TRIM_THRESHOLD}) mallopt(option, step);
  char* const end = static_cast<char*>(sbrk(0));
  const std::size_t gap = -reinterpret_cast<std::uintptr_t>(end) % huge_page;
  static void* volatile filler =
      std::malloc(mallinfo2().keepcost + std::max(gap, block_header) - block_header);
  if (filler != nullptr) madvise(end + gap, step - huge_page, MADV_HUGEPAGE);
}

}  // namespace grp::cli
