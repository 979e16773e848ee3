// What a module will need on a target: a snapshot of it is partitioned, laid
// out, fused, ordered and planned as a back end would, so every size is one
// device's. It runs neither `optimize` nor recomputation, so that both can ask
// it.

#ifndef HOIST_PASSES_ESTIMATE_ESTIMATE_H_
#define HOIST_PASSES_ESTIMATE_ESTIMATE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hoist/cost_model/cost.h"
#include "hoist/cost_model/target.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/pass.h"
#include "hoist/passes/plan/assign_buffers.h"
#include "hoist/passes/plan/options.h"

namespace hoist {

struct Estimate {
  // Of the default memory space.
  int64_t total_bytes() const { return plan.arenas.front().totals.total_bytes; }
  // Of one run; worked out when asked for.
  Cost cost() const;
  // The instruction of the module that was given whose value the buffer holds,
  // or a copy of it.
  InstrId OriginOf(const PlannedBuffer& buffer) const;

  Module module;  // The finished snapshot.
  BufferPlan plan;
  MemoryOptions options;     // With which it was planned.
  uint32_t given_limit = 0;  // The instruction_limit() of what was given.
  InstrId given_root = {};
};

struct EstimateOptions {
  int effort = MemoryOptions::kDefaultEffort;
  // For a back end, whose user sees and may disable each step: where to look
  // the steps up, and what to run them in. Its chip and memory limit are
  // ignored.
  const PassRegistry* registry = nullptr;
  PassEnvironment environment;
  PlanStatistics* statistics = nullptr;
};

// The module must have passed the verifier. One that has a schedule is taken as
// compiled, and keeps its layouts, fusions and order.
absl::StatusOr<Estimate> EstimateOn(Module module, const Target& target,
                                    const EstimateOptions& options = {});

// The later steps alone: for the module's own shapes, layouts and kernels.
absl::StatusOr<Estimate> EstimateAsItStands(
    Module module, const MemoryOptions& options,
    PlanStatistics* statistics = nullptr);

// The first step of planning alone, for those who compare many variants: the
// most bytes alive at once in the present order, without copies or
// fragmentation.
int64_t LiveBytesAtPeak(const Module& module, const Chip* chip);

}  // namespace hoist

#endif  // HOIST_PASSES_ESTIMATE_ESTIMATE_H_
