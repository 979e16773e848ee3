// Internal. Ops in which devices exchange values.

#ifndef HOIST_HLO_EVALUATOR_COLLECTIVES_H_
#define HOIST_HLO_EVALUATOR_COLLECTIVES_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"

namespace hoist::internal {

// Runs a collective, or the start of one, on `devices`. `operands` holds those
// of each device in turn, and `results` has a place for each device.
absl::Status RunCollective(Instr instr, DeviceGrid grid,
                           absl::Span<const int> devices,
                           absl::Span<const Literal> operands, Callees& callees,
                           absl::Span<Literal> results);

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_COLLECTIVES_H_
