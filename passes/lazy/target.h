// Internal: the machine that XLA will compile for, as far as it decides whether
// skipping work pays.

#ifndef HOIST_PASSES_LAZY_TARGET_H_
#define HOIST_PASSES_LAZY_TARGET_H_

#include <cstdint>

#include "hoist/cost_model/chip.h"
#include "hoist/cost_model/cost_model.h"
#include "hoist/cost_model/fusibility.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/pass.h"

namespace hoist {

struct Target {
  const Chip* chip = nullptr;
  // What it costs to decide at run time. A GPU asks its host.
  double branch_seconds = 0;
  // Whether XLA may hoist invariant work out of a loop, even one that never
  // runs.
  bool hoists_from_loops = false;
  // So many elements are computed in about the time of one decision.
  int64_t elements_per_branch = 0;
};

// The `target` option: cpu, gpu, tpu, or auto for --platform's chip or else
// cpu.
OptionInfo TargetOption();
Target TargetOf(const PassContext& context);

// The time that an instruction adds once XLA has fused what it can: the
// arithmetic alone for an op that fuses, and its memory traffic too otherwise.
double FusedSeconds(CostModel& costs, Instr instr);

}  // namespace hoist

#endif  // HOIST_PASSES_LAZY_TARGET_H_
