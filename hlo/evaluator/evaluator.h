// The reference interpreter. Modules must have passed the verifier.

#ifndef HOIST_HLO_EVALUATOR_EVALUATOR_H_
#define HOIST_HLO_EVALUATOR_EVALUATOR_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"

namespace hoist {

// Gives every device the same arguments, and returns the first one's result.
absl::StatusOr<Literal> Evaluate(const Module& module,
                                 absl::Span<const Literal> arguments,
                                 const EvalOptions& options = {});

// Runs all of DeviceGridOf(module). One list of arguments serves every device.
absl::StatusOr<RunResult> EvaluateOnDevices(const Module& module,
                                            const DeviceArguments& arguments,
                                            const EvalOptions& options = {});

// The value of one pure instruction, given those of its operands. Its cost does
// not grow with the module. What depends on the device, has an effect or has no
// known value is an error.
absl::StatusOr<Literal> EvaluateInstruction(Instr instr,
                                            absl::Span<const Literal> operands,
                                            const EvalOptions& options = {});

}  // namespace hoist

#endif  // HOIST_HLO_EVALUATOR_EVALUATOR_H_
