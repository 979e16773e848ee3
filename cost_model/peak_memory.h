// A quick estimate of the most bytes alive at once, for comparing variants of a
// module before any of them is scheduled. Buffer assignment has the true
// figure.

#ifndef HOIST_COST_MODEL_PEAK_MEMORY_H_
#define HOIST_COST_MODEL_PEAK_MEMORY_H_

#include <cstdint>

#include "hoist/cost_model/chip.h"
#include "hoist/hlo/module.h"

namespace hoist {

// With instructions in their present order. It counts the computation's
// parameters, its result, and the dearest callee of each call, loop and
// conditional. Linear in what the computation reaches. Without a chip, arrays
// are dense.
int64_t EstimatePeakBytes(Computation computation, const Chip* chip = nullptr);

inline int64_t EstimatePeakBytes(const Module& module,
                                 const Chip* chip = nullptr) {
  return EstimatePeakBytes(module.entry(), chip);
}

}  // namespace hoist

#endif  // HOIST_COST_MODEL_PEAK_MEMORY_H_
