// What a back end makes: a finished module with a place for every buffer. It
// holds no machine code; the arena runner runs it.

#ifndef HOIST_BACKEND_EXECUTABLE_H_
#define HOIST_BACKEND_EXECUTABLE_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/cost_model/chip.h"
#include "hoist/cost_model/cost.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/module.h"

namespace hoist {

struct Executable {
  // Works out the rest.
  static Executable Of(Chip chip, Module module, BufferPlan plan);

  Chip chip;
  Module module;  // Scheduled, with its layouts, fusions and copies.
  BufferPlan plan;
  // The calls that run on the host before a cluster, and after one.
  std::vector<InstrId> host_heads;
  std::vector<InstrId> host_tails;
  Cost estimate;  // Of one run.
};

// Runs it with an arena for each device. `replicas` is 0 for as many as the
// module says; others suit it unless its collectives list their groups.
// `arguments` has a list for each device, or one for all.
absl::StatusOr<RunResult> RunExecutable(const Executable& executable,
                                        const DeviceArguments& arguments,
                                        int64_t replicas = 0,
                                        const EvalOptions& options = {});

// Validates the plan, and runs it against the evaluator on seeded inputs. The
// error is kUnavailable if the plan is valid but the module cannot be run.
absl::Status CheckExecutable(const Executable& executable);

}  // namespace hoist

#endif  // HOIST_BACKEND_EXECUTABLE_H_
