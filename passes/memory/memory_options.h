// What the steps of memory planning share: how big an array is, and how hard to
// try.

#ifndef HOIST_PASSES_MEMORY_MEMORY_OPTIONS_H_
#define HOIST_PASSES_MEMORY_MEMORY_OPTIONS_H_

#include <cstdint>

namespace hoist {

struct PassEnvironment;  // passes/pass.h

struct MemoryOptions {
  static constexpr int kDefaultEffort = 2;

  // Whether arrays are padded to a TPU's tiles, or dense.
  bool padded = false;
  // Whether an array with a sharding counts as one device's share of it. For a
  // module that AwaitsPartitioning; such a plan cannot be run.
  bool per_device = false;
  int64_t alignment = 64;
  // Scales the search for an order. At 0 only the quickest heuristics run.
  int effort = kDefaultEffort;
  int threads = 1;
  // For the total of the default memory space, in bytes; 0 is none.
  int64_t memory_limit = 0;
};

// With the environment's chip, threads and memory limit.
MemoryOptions MemoryOptionsFor(const PassEnvironment& environment);

}  // namespace hoist

#endif  // HOIST_PASSES_MEMORY_MEMORY_OPTIONS_H_
