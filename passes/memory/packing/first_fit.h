// Internal: puts each block in turn in the lowest gap that holds it. A segment
// tree over time keeps merged ranges of taken offsets, so a block is compared
// with a few short lists rather than with everything alive beside it.

#ifndef HOIST_FIRST_FIT_H_
#define HOIST_FIRST_FIT_H_

#include <cstdint>

#include "absl/types/span.h"
#include "hoist/passes/memory/packing/problem.h"

namespace hoist::packing {

// `order` lists every block.
Solution PackFirstFit(const Problem& problem, absl::Span<const int32_t> order);

}  // namespace hoist::packing

#endif  // HOIST_FIRST_FIT_H_
