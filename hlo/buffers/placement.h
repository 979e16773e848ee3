// Gives every buffer of a program the shortest life that it can have.

#ifndef HOIST_PLACEMENT_H_
#define HOIST_PLACEMENT_H_

#include "absl/status/status.h"
#include "hoist/hlo/buffers/buffer_program.h"

namespace hoist {

// Moves each alloc as late, and each dealloc as early, as the uses of the
// buffer and of its aliases allow, and inserts those that are missing. Every
// path then allocates a buffer once before it frees it once.
//
// Both sink into the branches of a conditional. They sink into a loop if
// nothing outside uses the buffer and no trip reads what an earlier one left in
// it. A donated argument that is not returned is freed too; an unused local is
// never allocated. Fails, changing nothing, if CheckStructure does, or if the
// program returns a local.
absl::Status PlaceAllocations(BufferProgram& program);

}  // namespace hoist

#endif  // HOIST_PLACEMENT_H_
