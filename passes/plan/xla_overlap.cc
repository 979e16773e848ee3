#include "hoist/passes/plan/xla_overlap.h"

#include <algorithm>
#include <cstdint>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/semantics/op_rules.h"

namespace hoist::memory {
namespace {

// What a launch takes, and the wait from one instruction to the next that reads
// it. That wait is enough for XLA to put other work in between.
constexpr double kHandOverSeconds = 1e-6;

bool IsCollective(Instr instr) {
  return HasTrait(instr.opcode(), kCollective) &&
         !HasTrait(instr.opcode(), kBeginsAsync) &&
         !HasTrait(instr.opcode(), kEndsAsync);
}

// Time runs backwards here, from the end of the computation.
class Overlapper {
 public:
  Overlapper(const Order& given, absl::Span<const Instr> instrs,
             const Precedence& graph, CostModel& costs)
      : instrs_(instrs), graph_(graph), nodes_(graph.node_count) {
    for (int32_t position = 0; position < graph.node_count; ++position) {
      const Node node = given[position];
      State& state = nodes_[node];
      state.position = position;
      state.waits_for = graph.after.count(node);
      if (!IsFree(instrs[node]))
        state.seconds = kHandOverSeconds + costs.Of(instrs[node]).seconds;
      for (const Node source : graph.before[node])
        state.depth = std::max(state.depth, DepthAfter(source));
    }
  }

  Order Run() {
    for (Node node = 0; node < graph_.node_count; ++node) {
      if (nodes_[node].waits_for == 1) CreditLastReader(node);
    }
    for (Node node = 0; node < graph_.node_count; ++node) {
      if (nodes_[node].waits_for == 0) Release(node);
    }
    while (std::ssize(order_) < graph_.node_count || under_way_ != kNoNode)
      Step();
    std::ranges::reverse(order_);
    return std::move(order_);
  }

 private:
  struct State {
    double seconds = 0;
    // The longest that collectives ahead of it take in a row.
    double depth = 0;
    double ready_at = 0;
    int32_t position = 0;
    int32_t waits_for = 0;
    int32_t unlocks = 0;  // Sources that wait only for it.
    bool is_ready = false;
    bool taken = false;
  };
  // The deepest first, then what unlocks most, then the latest.
  using Queue = std::priority_queue<std::tuple<double, int32_t, int32_t, Node>>;

  void Push(Queue& queue, Node node, double depth) {
    queue.emplace(depth, nodes_[node].unlocks, nodes_[node].position, node);
  }

  void CreditLastReader(Node source) {
    for (const Node node : graph_.after[source]) {
      State& state = nodes_[node];
      if (state.taken) continue;
      ++state.unlocks;
      if (state.is_ready) Push(ready_, node, state.depth);
    }
  }

  double DepthAfter(Node node) const {
    return nodes_[node].depth +
           (IsCollective(instrs_[node]) ? nodes_[node].seconds : 0);
  }

  // A collective stands for both its start and its done. So it goes to
  // whichever end makes its larger array live as long as with the pair.
  bool GoesAtStart(Node node) const {
    return instrs_[node].is(Opcode::kAllGather);
  }

  void Step() {
    while (!stalled_.empty() && -stalled_.top().first <= now_) {
      const Node node = stalled_.top().second;
      stalled_.pop();
      nodes_[node].is_ready = true;
      Push(ready_, node, nodes_[node].depth);
    }
    if (!free_.empty()) return Take(Pop(free_));
    if (!dones_.empty() && under_way_ == kNoNode) return Await(Pop(dones_));
    if (!dones_.empty() && nodes_[under_way_].ready_at <= now_)
      return Take(under_way_);
    if (!ready_.empty()) return Take(Pop(ready_));
    now_ = -stalled_.top().first;
  }

  static Node Pop(Queue& queue) {
    const Node node = std::get<3>(queue.top());
    queue.pop();
    return node;
  }

  // All that comes after it has been placed.
  void Release(Node node) {
    const State& state = nodes_[node];
    if (IsCollective(instrs_[node])) {
      Push(dones_, node, DepthAfter(node));
    } else if (state.seconds == 0) {
      Push(free_, node, state.depth);
    } else {
      stalled_.emplace(-state.ready_at, node);
    }
  }

  void Await(Node collective) {
    under_way_ = collective;
    nodes_[collective].ready_at = now_ + nodes_[collective].seconds;
    stalled_.emplace(-nodes_[collective].ready_at, collective);
    if (!GoesAtStart(collective)) order_.push_back(collective);
  }

  void Take(Node node) {
    if (std::exchange(nodes_[node].taken, true)) return;
    const bool is_start = node == under_way_;
    if (!is_start || GoesAtStart(node)) order_.push_back(node);
    if (is_start) {
      under_way_ = kNoNode;
    } else {
      now_ += nodes_[node].seconds;
    }
    for (const Node source : graph_.before[node]) {
      State& state = nodes_[source];
      state.ready_at = now_ + kHandOverSeconds;
      if (--state.waits_for == 0) Release(source);
      if (state.waits_for == 1) CreditLastReader(source);
    }
  }

  absl::Span<const Instr> instrs_;
  const Precedence& graph_;
  std::vector<State> nodes_;
  Queue free_;
  Queue dones_;
  Queue ready_;
  std::priority_queue<std::pair<double, Node>> stalled_;  // By negated time.
  Node under_way_ = kNoNode;
  double now_ = 0;
  Order order_;
};

}  // namespace

Order OverlapCollectives(const Order& given, absl::Span<const Instr> instrs,
                         const Precedence& graph, CostModel& costs) {
  if (std::ranges::none_of(instrs, IsCollective)) return given;
  return Overlapper(given, instrs, graph, costs).Run();
}

}  // namespace hoist::memory
