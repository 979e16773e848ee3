// What the steps of memory planning share: how big an array is, and how hard to
// try.

#ifndef HOIST_PASSES_MEMORY_MEMORY_OPTIONS_H_
#define HOIST_PASSES_MEMORY_MEMORY_OPTIONS_H_

#include <cstdint>

#include "hoist/hlo/layout.h"
#include "hoist/hlo/shape.h"

namespace hoist {

struct MemoryOptions {
  static constexpr int kDefaultEffort = 2;

  // Whether arrays are padded to whole tiles, as on a TPU, or dense.
  bool padded = false;
  int64_t alignment = 64;
  // Scales the search for an order. At 0 only the quickest heuristics run.
  int effort = kDefaultEffort;
  int threads = 1;
  // For the total of the default memory space, in bytes; 0 is none.
  int64_t memory_limit = 0;

  int64_t SizeOf(Shape leaf) const {
    return padded ? PaddedByteSize(leaf) : leaf.byte_size();
  }
};

}  // namespace hoist

#endif  // HOIST_PASSES_MEMORY_MEMORY_OPTIONS_H_
