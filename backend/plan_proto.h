// Internal: a BufferPlan as it is saved. Ids do not outlive a process, so the
// saved form names instructions by their place in the module.

#ifndef HOIST_BACKEND_PLAN_PROTO_H_
#define HOIST_BACKEND_PLAN_PROTO_H_

#include "absl/status/statusor.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/module.h"

namespace hoist {

class BufferPlanProto;

void WritePlan(const Module& module, const BufferPlan& plan,
               BufferPlanProto& proto);

// Fails unless every index in it can be followed.
absl::StatusOr<BufferPlan> ReadPlan(const Module& module,
                                    const BufferPlanProto& proto);

}  // namespace hoist

#endif  // HOIST_BACKEND_PLAN_PROTO_H_
