// Internal: the half of the plan validator that looks at places and lives, and
// at what the caller of the program sees, but not at instructions.

#ifndef HOIST_PLAN_GEOMETRY_H_
#define HOIST_PLAN_GEOMETRY_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/module.h"

namespace hoist::plan_internal {

// "the buffer of add.1".
std::string DescribeBuffer(const Module& module, const BufferPlan& plan,
                           int32_t buffer);

absl::Status CheckPlaces(const Module& module, const BufferPlan& plan);
absl::Status CheckSignature(const Module& module, const BufferPlan& plan);

}  // namespace hoist::plan_internal

#endif  // HOIST_PLAN_GEOMETRY_H_
