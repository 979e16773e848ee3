// What the steps of memory planning share: how big an array is, and how hard to
// try.

#ifndef HOIST_PASSES_PLAN_OPTIONS_H_
#define HOIST_PASSES_PLAN_OPTIONS_H_

#include <cstdint>

namespace hoist {

struct Chip;  // cost_model/chip.h

struct MemoryOptions {
  static constexpr int kDefaultEffort = 2;

  // Whether arrays are padded to a TPU's tiles, or dense.
  bool padded = false;
  int64_t alignment = 64;
  // Scales the searches for an order and a packing. At 0 only the quickest
  // heuristics run.
  int effort = kDefaultEffort;
  // Whether to order as XLA's GPU compiler would, and not as well as we can.
  bool follows_xla_gpu = false;
  int threads = 1;
  // For the total of the default memory space, in bytes; 0 is none.
  int64_t memory_limit = 0;
  // Whose prices and habits recomputation goes by. Without one, prices are
  // those of DefaultChip().
  const Chip* chip = nullptr;
};

// The sizes and alignment of a chip; without one, dense arrays.
MemoryOptions MemoryOptionsFor(const Chip* chip);

}  // namespace hoist

#endif  // HOIST_PASSES_PLAN_OPTIONS_H_
