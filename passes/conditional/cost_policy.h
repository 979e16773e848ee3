// The policy that moves what pays. It prices each value that crosses the
// boundary (the fusion that it prevents, the copy that it needs, the memory
// that it holds), the work that a skipped branch saves, and the size of the
// code, and keeps the part of each group that gains the most.

#ifndef HOIST_PASSES_CONDITIONAL_COST_POLICY_H_
#define HOIST_PASSES_CONDITIONAL_COST_POLICY_H_

#include <memory>

#include "hoist/cost_model/chip.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/policy.h"

namespace hoist {

// The module and the chip must outlive the policy. `for_xla` is for a module
// that XLA will fuse in ways of its own: only clear gains are taken, and a
// narrow float is not moved to or from a place where it must be stored, since
// XLA keeps more precision inside a fusion.
std::unique_ptr<MotionPolicy> MakeCostPolicy(const Module& module,
                                             const Chip& chip,
                                             bool for_xla = false);

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_COST_POLICY_H_
