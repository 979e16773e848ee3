// Makes a module fit a memory limit by computing some values twice.

#ifndef HOIST_PASSES_MEMORY_REMATERIALIZATION_H_
#define HOIST_PASSES_MEMORY_REMATERIALIZATION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/fit/fit.h"
#include "hoist/passes/memory/memory_options.h"

namespace hoist {

struct RematerializationResult {
  bool changed = false;
  int64_t added_instructions = 0;
  double added_flops = 0;
  double original_flops = 0;
  // The default memory space's totals.
  int64_t bytes_before = 0;
  int64_t bytes_after = 0;
};

// `fit`'s engine, bit for bit and with no margin, on sizes before any fusion.
// It is the first step of Rematerialize.
absl::StatusOr<Fitted> FitAsItStands(const Module& module,
                                     const MemoryOptions& options);

// Recomputes what is cheapest for the bytes that it frees, until the total is
// at most options.memory_limit. If it cannot, it fails with kResourceExhausted,
// naming the best total and the largest buffers, and leaves the module as it
// was.
//
// A scheduled module stays so, and gets any copies that it lacks; an
// unscheduled one stays unscheduled, unless an order alone makes it fit. With
// `for_xla`, an opt-barrier keeps XLA's compiler from merging each
// recomputation with its original.
absl::StatusOr<RematerializationResult> Rematerialize(
    Module& module, const MemoryOptions& options, bool for_xla = false);

}  // namespace hoist

#endif  // HOIST_PASSES_MEMORY_REMATERIALIZATION_H_
