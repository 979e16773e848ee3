// Internal.

#ifndef HOIST_PASSES_FIT_LOOP_PAIRS_H_
#define HOIST_PASSES_FIT_LOOP_PAIRS_H_

#include "hoist/hlo/module.h"
#include "hoist/passes/fit/prices.h"
#include "hoist/passes/fit/savings.h"

namespace hoist::fit {

// Where one loop stacks values for a second, as in the gradient of a `scan`,
// has it stack only those that are dearest to make, and the second make the
// rest again. `spreads` keeps the stacks split over the devices that would hold
// copies.
void RecomputeAcrossLoops(Module& module, const Prices& prices, Rates rates,
                          bool spreads, Savings& savings);

}  // namespace hoist::fit

#endif  // HOIST_PASSES_FIT_LOOP_PAIRS_H_
