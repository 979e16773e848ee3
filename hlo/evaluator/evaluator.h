// The reference interpreter.

#ifndef HOIST_HLO_EVALUATOR_EVALUATOR_H_
#define HOIST_HLO_EVALUATOR_EVALUATOR_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"

namespace hoist {

// Runs a verified module on one device.
absl::StatusOr<Literal> Evaluate(const Module& module,
                                 absl::Span<const Literal> arguments);

// The value of one pure instruction, given those of its operands.
absl::StatusOr<Literal> EvaluateInstruction(Instr instr,
                                            absl::Span<const Literal> operands);

}  // namespace hoist

#endif  // HOIST_HLO_EVALUATOR_EVALUATOR_H_
