#include "hoist/passes/memory/buffer_assignment.h"

#include <chrono>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/memory/copy_insertion.h"
#include "hoist/passes/memory/footprints.h"
#include "hoist/passes/memory/lifetimes.h"
#include "hoist/passes/memory/memory_options.h"
#include "hoist/passes/memory/offsets.h"
#include "hoist/passes/memory/rematerialization.h"
#include "hoist/passes/memory/scheduler.h"
#include "hoist/passes/memory/takeovers.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

// Runs a step, adding the milliseconds that it takes to `total`.
template <typename Step>
auto Timed(double& total, Step step) {
  const auto start = std::chrono::steady_clock::now();
  auto result = step();
  total += std::chrono::duration<double, std::milli>(
               std::chrono::steady_clock::now() - start)
               .count();
  return result;
}

}  // namespace

absl::StatusOr<BufferPlan> AssignBuffers(const Module& module,
                                         const MemoryOptions& options) {
  if (options.alignment < 1)
    return absl::InvalidArgumentError("the alignment must be positive");
  const memory::Footprints footprints(module, options);
  HOIST_RETURN_IF_ERROR(footprints.CheckTotal());
  for (const Computation computation : footprints.dataflow.computations()) {
    if (computation.caller_count() <= 1) continue;
    return absl::FailedPreconditionError(
        absl::StrCat("cannot assign buffers: computation '", computation.name(),
                     "' has several callers; run copy-insertion first"));
  }
  memory::Lifetimes lifetimes = FindLifetimes(footprints);
  LinkTakeovers(footprints, lifetimes);
  return AssignOffsets(std::move(lifetimes), options);
}

absl::StatusOr<BufferPlan> PlanMemory(Module& module,
                                      const MemoryOptions& options,
                                      PlanStatistics* statistics) {
  PlanStatistics unwanted;
  PlanStatistics& done = statistics != nullptr ? *statistics : unwanted;
  HOIST_ASSIGN_OR_RETURN(
      const CopyInsertionResult inserted,
      Timed(done.timings.copy_insertion,
            [&] { return InsertCopies(module, KeepReadersFirst::kByOrder); }));
  done.copies_added += inserted.copies;
  if (!module.is_scheduled()) {
    HOIST_RETURN_IF_ERROR(Timed(done.timings.schedule, [&] {
                            return ScheduleModule(module, options);
                          }).status());
  }
  const auto assign = [&] { return AssignBuffers(module, options); };
  HOIST_ASSIGN_OR_RETURN(BufferPlan plan, Timed(done.timings.assign, assign));
  if (options.memory_limit == 0 ||
      plan.arenas.front().totals.total_bytes <= options.memory_limit) {
    return plan;
  }
  HOIST_ASSIGN_OR_RETURN(const RematerializationResult recomputed,
                         Timed(done.timings.rematerialization,
                               [&] { return Rematerialize(module, options); }));
  done.recomputed_instructions += recomputed.added_instructions;
  done.added_flops += recomputed.added_flops;
  return Timed(done.timings.assign, assign);
}

}  // namespace hoist
