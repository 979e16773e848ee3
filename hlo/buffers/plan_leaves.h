// What every reader of a BufferPlan needs: the names and shapes of the leaves
// that it numbers, and to know that its indices can be followed.

#ifndef HOIST_PLAN_LEAVES_H_
#define HOIST_PLAN_LEAVES_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"

namespace hoist {

// `path`, if given, receives the leaf's index.
Shape LeafShape(Shape shape, int64_t leaf, ShapeIndex* path = nullptr);

// "add.1", or for a leaf of a tuple "while.2{0,3}".
std::string LeafName(Instr instr, int64_t leaf);

// Whether the steps are the module's timeline and every index is in range. It
// does not judge the plan: plan_validator.h does.
absl::Status CheckPlanSuits(const Module& module, const BufferPlan& plan);

}  // namespace hoist

#endif  // HOIST_PLAN_LEAVES_H_
