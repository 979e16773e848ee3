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

// The module and the chip must outlive the policy.
std::unique_ptr<MotionPolicy> MakeCostPolicy(const Module& module,
                                             const Chip& chip);

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_COST_POLICY_H_
