// Proves a buffer plan right for every input, without running it and with no
// code of the planner's. It follows which value each buffer holds, through
// every branch and around every loop.

#ifndef HOIST_PLAN_VALIDATOR_H_
#define HOIST_PLAN_VALIDATOR_H_

#include "absl/status/status.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/module.h"

namespace hoist {

// OK if every read finds the value that it should, within its buffer's stated
// life; buffers alive together share no byte; an op writes over an operand only
// where that is safe; and sizes, alignment, donation and the totals hold.
// Otherwise the first fault. With `padded`, arrays must have room for whole
// tiles.
absl::Status ValidatePlan(const Module& module, const BufferPlan& plan,
                          bool padded = false);

}  // namespace hoist

#endif  // HOIST_PLAN_VALIDATOR_H_
