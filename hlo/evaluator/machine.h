// The interpreter one instruction at a time, for a runner that keeps values and
// drives control flow itself.

#ifndef HOIST_HLO_EVALUATOR_MACHINE_H_
#define HOIST_HLO_EVALUATOR_MACHINE_H_

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"

namespace hoist {
namespace internal {
class Interpreter;
}  // namespace internal

// Devices go in lock step. Where they disagree on a branch, run each branch in
// turn, lowest first, with the devices that take it; where they disagree on a
// loop's condition, go on with those that stay.
//
// Leaves of type token and opaque carry meaning although they take no memory:
// keep their literals and pass them back as they came.
class Machine {
 public:
  // The module must outlive it.
  Machine(const Module& module, const EvalOptions& options);
  ~Machine();

  // Call it first. Checks the arguments, and returns a list for every device in
  // which opaque parameters name their variables.
  absl::StatusOr<DeviceArguments> Start(const DeviceArguments& arguments);

  // Runs any instruction but a parameter, with all that it calls, on `devices`
  // (ascending). operands[i] and result i belong to devices[i]. The start of an
  // asynchronous pair does the work, and its value holds the result.
  absl::StatusOr<std::vector<Literal>> Step(Instr instr,
                                            absl::Span<const int> devices,
                                            DeviceArguments operands);

  // Adds the effects and variables to the devices' results.
  RunResult Finish(std::vector<Literal> results);

 private:
  const Module& module_;
  std::unique_ptr<internal::Interpreter> interpreter_;
};

// The callee that a conditional runs when its first operand is `selector`.
int BranchTaken(Instr conditional, const Literal& selector);

// For passing EvalOptions::max_loop_trips. A comparison excuses any other cap,
// but takes a loop that no longer ends for a difference.
absl::Status EndlessLoopError(const EvalOptions& options);
bool IsEndlessLoop(const absl::Status& status);

}  // namespace hoist

#endif  // HOIST_HLO_EVALUATOR_MACHINE_H_
