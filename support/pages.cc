#include "hoist/support/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace hoist {

void MapPagesNow([[maybe_unused]] void* start, [[maybe_unused]] size_t size) {
#ifdef MADV_POPULATE_WRITE
  const size_t into_page =
      reinterpret_cast<uintptr_t>(start) % sysconf(_SC_PAGESIZE);
  madvise(static_cast<char*>(start) - into_page, size + into_page,
          MADV_POPULATE_WRITE);
#endif
}

}  // namespace hoist
