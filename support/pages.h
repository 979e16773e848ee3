// Internal: fresh memory, without a page fault for each page.

#ifndef HOIST_SUPPORT_PAGES_H_
#define HOIST_SUPPORT_PAGES_H_

#include <cstddef>

namespace hoist {

// For memory that is about to be written: one call for all its pages takes a
// fraction of a fault for each. Only a hint.
void MapPagesNow(void* start, size_t size);

}  // namespace hoist

#endif  // HOIST_SUPPORT_PAGES_H_
