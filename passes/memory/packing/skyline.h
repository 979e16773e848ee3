// Internal: packs from the bottom up. The lowest stretch of the skyline takes
// the most favoured block that lies within it, or else is raised to its lower
// neighbour. Fast, and perfect where lives nest; it never goes back to a hole.

#ifndef HOIST_SKYLINE_H_
#define HOIST_SKYLINE_H_

#include <cstdint>

#include "absl/types/span.h"
#include "hoist/passes/memory/packing/problem.h"

namespace hoist::packing {

// `order` lists every block, the most favoured first.
Solution PackOnSkyline(const Problem& problem, absl::Span<const int32_t> order);

}  // namespace hoist::packing

#endif  // HOIST_SKYLINE_H_
