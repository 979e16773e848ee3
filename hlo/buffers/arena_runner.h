// Runs a buffer program as a device would: every array lies at its planned
// offset in one block of memory for each memory space, and freed bytes are
// poisoned. A plan is right for an input if this agrees with the evaluator.

#ifndef HOIST_ARENA_RUNNER_H_
#define HOIST_ARENA_RUNNER_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/buffer_program.h"
#include "hoist/hlo/evaluator/equivalence.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"

namespace hoist {

// As EvaluateOnDevices, with an arena for each device. Besides giving wrong
// values, a bad plan may fail with kFailedPrecondition, saying which op read
// bytes that were freed or written over.
absl::StatusOr<RunResult> RunInArena(const Module& module,
                                     const BufferPlan& plan,
                                     const DeviceArguments& arguments,
                                     const EvalOptions& options = {});

// What the ops of a user's own lowerings do, by name: inputs to outputs.
using Kernel = std::function<absl::StatusOr<std::vector<Literal>>(
    absl::Span<const Literal>)>;
using Kernels = absl::flat_hash_map<std::string, Kernel>;

// The same for a program lowered from `module`, or built with its signature.
// Buffers that have no offset lie after the others.
absl::StatusOr<RunResult> RunBufferProgram(const Module& module,
                                           const BufferProgram& program,
                                           const DeviceArguments& arguments,
                                           const EvalOptions& options = {},
                                           const Kernels& kernels = {});

// Runs the module both ways on seeded inputs that reach its branches. OK if
// they agree; kFailedPrecondition if not; kUnavailable if it cannot be
// evaluated.
absl::Status CheckPlanByRunning(const Module& module, const BufferPlan& plan);
// The same, against what the module did before it was planned.
absl::Status CheckPlanByRunning(const Observation& before, const Module& module,
                                const BufferPlan& plan);

}  // namespace hoist

#endif  // HOIST_ARENA_RUNNER_H_
