#include "hoist/passes/plan/order_sweeps.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hoist/passes/plan/adjacency.h"
#include "hoist/passes/plan/order_problem.h"
#include "hoist/passes/plan/precedence.h"

namespace hoist::memory {
namespace {

// Both directions are one algorithm: a node's `gain` is what placing it next
// takes off the live bytes, and it only grows as other nodes are placed.
class Sweep {
 public:
  Sweep(const OrderProblem& problem, bool forward, int64_t ceiling)
      : problem_(problem),
        forward_(forward),
        ceiling_(ceiling),
        next_(forward ? problem.graph.after : problem.graph.before),
        nodes_(problem.node_count()),
        unplaced_users_(problem.blocks.size()) {
    const Adjacency<Node>& previous =
        forward ? problem.graph.before : problem.graph.after;
    for (Node node = 0; node < problem.node_count(); ++node) {
      nodes_[node].missing = previous.count(node);
      nodes_[node].gain = forward ? -problem.made[node] : problem.made[node];
    }
    for (int32_t block = 0; block < static_cast<int32_t>(problem.blocks.size());
         ++block) {
      const auto [size, maker, live_out] = problem.blocks[block];
      unplaced_users_[block] = problem.users.count(block) + (live_out ? 1 : 0);
      if (forward) {
        if (unplaced_users_[block] == 1) nodes_[maker].gain += size;
      } else if (live_out) {
        live_ += size;
      } else {
        for (const Node user : problem.users[block]) nodes_[user].gain -= size;
      }
    }
  }

  Order Run(const Order& guide) {
    order_.reserve(guide.size());
    for (size_t i = 0; i < guide.size(); ++i) {
      const Node guided = guide[forward_ ? i : guide.size() - 1 - i];
      if (!nodes_[guided].placed) Place(guided);
      while (!offered_.empty()) {
        const Node node = offered_.back();
        offered_.pop_back();
        if (!nodes_[node].placed && Fits(node)) Place(node);
      }
    }
    if (!forward_) std::ranges::reverse(order_);
    return std::move(order_);
  }

 private:
  struct State {
    int64_t gain = 0;
    int32_t missing = 0;
    bool placed = false;
  };

  bool Fits(Node node) const {
    const int64_t before = forward_ ? live_ : live_ - nodes_[node].gain;
    return before + problem_.made[node] + problem_.scratch[node] <= ceiling_;
  }

  void Offer(Node node) {
    if (nodes_[node].missing == 0 && nodes_[node].gain >= 0)
      offered_.push_back(node);
  }

  void Place(Node node) {
    order_.push_back(node);
    nodes_[node].placed = true;
    live_ -= nodes_[node].gain;
    for (const BlockUse use : problem_.uses[node]) {
      const int32_t left = --unplaced_users_[use.block];
      // Forwards the last user frees a block. Backwards the first brings it to
      // life.
      if (problem_.blocks[use.block].live_out ||
          left != (forward_ ? 1 : problem_.users.count(use.block) - 1)) {
        continue;
      }
      for (const Node user : problem_.users[use.block]) {
        if (nodes_[user].placed) continue;
        nodes_[user].gain += problem_.blocks[use.block].size;
        Offer(user);
      }
    }
    for (const Node next : next_[node]) {
      --nodes_[next].missing;
      Offer(next);
    }
  }

  const OrderProblem& problem_;
  const bool forward_;
  const int64_t ceiling_;
  const Adjacency<Node>& next_;
  std::vector<State> nodes_;
  std::vector<int32_t> unplaced_users_;
  std::vector<Node> offered_;
  int64_t live_ = 0;
  Order order_;
};

}  // namespace

Order DepthFirstOrder(const Precedence& graph, const Adjacency<Node>& before) {
  Order order;
  order.reserve(graph.node_count);
  std::vector<uint8_t> seen(graph.node_count);
  std::vector<std::pair<Node, int32_t>> stack;
  for (Node end = 0; end < graph.node_count; ++end) {
    if (graph.after.count(end) == 0) stack.emplace_back(end, 0);
    while (!stack.empty()) {
      auto& [node, visited] = stack.back();
      if (visited == before.count(node)) {
        order.push_back(node);
        stack.pop_back();
        continue;
      }
      const Node next = before[node][visited++];
      if (std::exchange(seen[next], 1) == 0) stack.emplace_back(next, 0);
    }
  }
  return order;
}

Order HoistShrinkers(const OrderProblem& problem, const Order& guide,
                     int64_t ceiling) {
  return Sweep(problem, /*forward=*/true, ceiling).Run(guide);
}

Order SinkGrowers(const OrderProblem& problem, const Order& guide,
                  int64_t ceiling) {
  return Sweep(problem, /*forward=*/false, ceiling).Run(guide);
}

}  // namespace hoist::memory
