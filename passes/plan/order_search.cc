#include "hoist/passes/plan/order_search.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "hoist/passes/plan/order_cuts.h"
#include "hoist/passes/plan/order_moves.h"
#include "hoist/passes/plan/order_problem.h"
#include "hoist/passes/plan/order_sweeps.h"

namespace hoist::memory {
namespace {

// Visits to nodes that one unit of effort buys.
constexpr int64_t kCutVisitsPerNode = 12;
constexpr int64_t kMoveVisitsPerNode = 200;
constexpr int64_t kMostMoveVisits = 60000;

RatedOrder Rate(const OrderProblem& problem, Order order) {
  const int64_t peak = Profile(problem, order).Peak();
  return {std::move(order), peak};
}

void KeepBetter(RatedOrder candidate, RatedOrder& best) {
  if (candidate.peak < best.peak) best = std::move(candidate);
}

RatedOrder Swept(const OrderProblem& problem, const RatedOrder& start) {
  return Rate(
      problem,
      HoistShrinkers(problem, SinkGrowers(problem, start.order, start.peak),
                     start.peak));
}

}  // namespace

RatedOrder GivenOrder(const OrderProblem& problem) {
  Order order(problem.node_count());
  std::iota(order.begin(), order.end(), 0);
  return Rate(problem, std::move(order));
}

RatedOrder FindOrder(const OrderProblem& problem, int effort) {
  RatedOrder best = GivenOrder(problem);
  const int64_t floor = PeakLowerBound(problem);
  if (best.peak <= floor) return best;
  KeepBetter(Swept(problem, best), best);
  Order depth_first = DepthFirstOrder(problem.graph, problem.graph.before);
  KeepBetter(Swept(problem, Rate(problem, std::move(depth_first))), best);
  if (effort == 0 || best.peak <= floor) return best;

  const int64_t nodes = problem.node_count();
  const int64_t move_budget =
      effort * std::min(kMoveVisitsPerNode * nodes, kMostMoveVisits);
  RatedOrder cut = Rate(
      problem, OrderByCuts(problem, best.order,
                           effort * kCutVisitsPerNode * nodes + move_budget));
  KeepBetter(Swept(problem, cut), cut);
  KeepBetter(std::move(cut), best);
  KeepBetter(
      Rate(problem, ImproveByMoves(problem, best.order, floor, move_budget)),
      best);
  return best;
}

}  // namespace hoist::memory
