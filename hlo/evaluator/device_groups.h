// Internal. Which devices a collective's ids stand for.

#ifndef HOIST_HLO_EVALUATOR_DEVICE_GROUPS_H_
#define HOIST_HLO_EVALUATOR_DEVICE_GROUPS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {

// The groups of devices that take part together. For a permute, each is a
// source and its target.
absl::StatusOr<std::vector<std::vector<int>>> DeviceGroupsOf(Instr collective,
                                                             DeviceGrid grid);

// The shape that a collective, or the pair that it starts, ends with.
Shape CollectiveResultShape(Instr collective);

inline bool IsPermute(Instr instr) {
  return instr.is(Opcode::kCollectivePermute) ||
         instr.is(Opcode::kCollectivePermuteStart);
}

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_DEVICE_GROUPS_H_
