// Internal: chooses which values to drop at a computation's peak and make again
// after it, by the work that each costs for the bytes that it frees.

#ifndef HOIST_PASSES_MEMORY_RECOMPUTE_CHOICE_H_
#define HOIST_PASSES_MEMORY_RECOMPUTE_CHOICE_H_

#include <cstdint>
#include <vector>

#include "hoist/cost_model/cost_model.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/plan/footprints.h"
#include "hoist/passes/plan/order_model.h"
#include "hoist/passes/plan/order_problem.h"

namespace hoist::memory {

struct Recomputation {
  // What to run again, in order. The last is the value that is dropped.
  std::vector<Instr> steps;
  std::vector<Instr> inputs;  // What the steps read besides one another.
  // In order. The steps go just before the first.
  std::vector<Instr> late_users;
  int64_t freed_bytes = 0;  // At the peak.
};

// The cheapest that together bring the peak down to `target`, or as near as
// they can. `problem` must be the model's latest, and `profile` of its given
// order.
std::vector<Recomputation> ChooseRecomputations(
    const Footprints& footprints, const OrderModel& model,
    Computation computation, const OrderProblem& problem,
    const Profile& profile, int64_t target, CostModel& costs);

}  // namespace hoist::memory

#endif  // HOIST_PASSES_MEMORY_RECOMPUTE_CHOICE_H_
