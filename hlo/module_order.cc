// The orders in which a module lists its instructions and its computations.
// Both are depth-first walks with a stack of their own, which keep the old
// order wherever it was valid and end even if an edit has made a cycle.

#include <numeric>
#include <utility>
#include <vector>

#include "hoist/hlo/module.h"
#include "hoist/hlo/module_details.h"

namespace hoist {
namespace {

struct Frame {
  uint32_t node;
  uint32_t next_input;
};

}  // namespace

void Module::RepairOrder(uint32_t computation) const {
  Details& details = *details_;
  details.visited.resize(instructions_.size());
  const uint32_t visit = ++details.visit;
  const auto input = [&](uint32_t node, uint32_t i) {
    const internal::InstrRecord& record = instructions_[node];
    if (i < record.operand_count) return edges_[record.first_edge + i].target;
    if ((record.flags & internal::kHasControlEdges) == 0)
      return internal::kNone;
    const auto& before = details.ControlEdgesOf(node).predecessors;
    i -= record.operand_count;
    return i < before.size() ? before[i] : internal::kNone;
  };
  const auto claim = [&](uint32_t node) {
    const internal::InstrRecord& record = instructions_[node];
    return std::exchange(details.visited[node], visit) != visit &&
           (record.flags & internal::kRemoved) == 0 &&
           record.parent == computation;
  };

  internal::PoolList& list = computations_[computation].order;
  uint32_t* const order = order_pool_.data() + list.start;
  const std::vector<uint32_t> old_order(order, order + list.size);
  list.size = 0;
  std::vector<Frame> stack;
  for (const uint32_t start : old_order) {
    if (claim(start)) stack.push_back({start, 0});
    while (!stack.empty()) {
      const uint32_t next = input(stack.back().node, stack.back().next_input++);
      if (next == internal::kNone) {
        order[list.size++] = stack.back().node;
        stack.pop_back();
      } else if (claim(next)) {
        stack.push_back({next, 0});
      }
    }
  }
  computations_[computation].order_is_stale = false;
}

std::vector<Computation> Module::computations() const {
  const uint32_t limit = computation_limit();
  const auto for_each_call = [&](auto&& visit) {
    for (uint32_t callee = 0; callee < limit; ++callee) {
      for (uint32_t edge = computations_[callee].first_caller;
           edge != internal::kNone; edge = edges_[edge].next) {
        visit(instructions_[edges_[edge].user].parent, callee);
      }
    }
  };
  // All calls, sorted by caller.
  std::vector<uint32_t> starts(limit + 2);
  for_each_call(
      [&](uint32_t caller, uint32_t /*callee*/) { ++starts[caller + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint32_t> callees(starts.back());
  for_each_call([&](uint32_t caller, uint32_t callee) {
    callees[starts[caller + 1]++] = callee;
  });

  std::vector<Computation> order;
  order.reserve(limit);
  std::vector<uint8_t> seen(limit);
  std::vector<Frame> stack;
  const auto enter = [&](uint32_t node) {
    if (std::exchange(seen[node], 1) == 0 && !computations_[node].removed)
      stack.push_back({node, starts[node]});
  };
  for (uint32_t start = 0; start < limit; ++start) {
    for (enter(start); !stack.empty();) {
      Frame& top = stack.back();
      if (top.next_input < starts[top.node + 1]) {
        enter(callees[top.next_input++]);
      } else {
        order.push_back(Get(ComputationId{top.node}));
        stack.pop_back();
      }
    }
  }
  return order;
}

}  // namespace hoist
