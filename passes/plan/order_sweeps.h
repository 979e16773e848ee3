// Internal: orders that take one pass over the graph.

#ifndef HOIST_PASSES_PLAN_ORDER_SWEEPS_H_
#define HOIST_PASSES_PLAN_ORDER_SWEEPS_H_

#include <cstdint>

#include "hoist/passes/plan/order_problem.h"

namespace hoist::memory {

// Each node just after what it needs. `before` lists that as the graph does,
// but in the order in which to visit it.
Order DepthFirstOrder(const Precedence& graph, const Adjacency<Node>& before);

// Follows `guide`, but runs at once whatever frees as much as it makes, unless
// that takes more than `ceiling` bytes.
Order HoistShrinkers(const OrderProblem& problem, const Order& guide,
                     int64_t ceiling);

// The mirror image: puts off whatever makes as much as it frees.
Order SinkGrowers(const OrderProblem& problem, const Order& guide,
                  int64_t ceiling);

}  // namespace hoist::memory

#endif  // HOIST_PASSES_PLAN_ORDER_SWEEPS_H_
