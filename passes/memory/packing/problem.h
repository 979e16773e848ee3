// Internal: a packing problem reduced to what matters. Time becomes sections,
// one for each maximal set of items alive together, and sizes are divided by
// their common divisor.

#ifndef HOIST_PROBLEM_H_
#define HOIST_PROBLEM_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/passes/memory/packing/packer.h"

namespace hoist::packing {

// Covers the sections [begin, end).
struct Block {
  int32_t begin = 0;
  int32_t end = 0;
  int64_t size = 0;
};

struct Problem {
  std::vector<Block> blocks;
  std::vector<int32_t> item_of_block;
  std::vector<int64_t> load;  // The sum of sizes in each section.
  int64_t peak_load = 0;
  int64_t unit = 1;  // Bytes in one unit of size.

  int32_t block_count() const { return static_cast<int32_t>(blocks.size()); }
  int32_t section_count() const { return static_cast<int32_t>(load.size()); }
};

struct Solution {
  std::vector<int64_t> offsets;  // By block.
  int64_t height = 0;
};

absl::StatusOr<Problem> ReduceProblem(absl::Span<const PackingItem> items,
                                      int64_t alignment);

}  // namespace hoist::packing

#endif  // HOIST_PROBLEM_H_
