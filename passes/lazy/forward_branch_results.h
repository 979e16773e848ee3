// Internal: two conditionals on one selector take the same branch. So what a
// branch of the first only passes through can go straight to that branch of the
// second. The gradient of a conditional is such a pair, with the weights passed
// through as residuals.

#ifndef HOIST_PASSES_LAZY_FORWARD_BRANCH_RESULTS_H_
#define HOIST_PASSES_LAZY_FORWARD_BRANCH_RESULTS_H_

#include "hoist/hlo/module.h"

namespace hoist {

bool ForwardBranchResults(Module& module);

}  // namespace hoist

#endif  // HOIST_PASSES_LAZY_FORWARD_BRANCH_RESULTS_H_
