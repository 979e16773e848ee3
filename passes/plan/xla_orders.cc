#include "hoist/passes/plan/xla_orders.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "hoist/passes/plan/order_sweeps.h"

namespace hoist::memory {
namespace {

// XLA sees no sharing at this stage: an update in place makes a whole array.
// Parameters and constants are neither made nor freed.
class Sizes {
 public:
  Sizes(const Dataflow& dataflow, Computation computation)
      : dataflow_(dataflow), order_(dataflow.OrderOf(computation)) {}

  Instr InstrOf(Node node) const { return order_[node]; }

  int64_t Of(ValueId id) const {
    const Value& value = dataflow_.value(id);
    return value.origin == Value::kComputed ? value.shape.byte_size() : 0;
  }

  int64_t MadeBy(Node node) const {
    int64_t bytes = 0;
    const auto [first, end] = dataflow_.DefinedBy(order_[node]);
    for (ValueId id = first; id < end; ++id) bytes += Of(id);
    return bytes;
  }

 private:
  const Dataflow& dataflow_;
  absl::Span<const Instr> order_;
};

class GreedyOrder {
 public:
  GreedyOrder(const Dataflow& dataflow, Computation computation,
              const Precedence& graph)
      : dataflow_(dataflow),
        sizes_(dataflow, computation),
        graph_(graph),
        first_value_(dataflow.DefinedIn(computation).begin),
        nodes_(graph.node_count) {
    for (ValueId id = first_value_; id < dataflow.DefinedIn(computation).end;
         ++id)
      readers_left_.push_back(
          static_cast<int32_t>(dataflow.ReadsOf(id).size()));
  }

  Order Run() {
    for (Node node = 0; node < graph_.node_count; ++node) {
      nodes_[node].waits_for = graph_.before.count(node);
      nodes_[node].gain -= sizes_.MadeBy(node);
    }
    for (size_t i = 0; i < readers_left_.size(); ++i) {
      if (readers_left_[i] == 1)
        CreditLastReader(first_value_ + static_cast<ValueId>(i));
    }
    for (Node node = 0; node < graph_.node_count; ++node) Offer(node);
    Order order;
    while (!ready_.empty()) {
      const auto [gain, users, stamp, node] = ready_.top();
      ready_.pop();
      if (stamp != nodes_[node].stamp) continue;
      order.push_back(node);
      Take(node);
    }
    return order;
  }

 private:
  struct State {
    int64_t gain = 0;
    int32_t waits_for = 0;
    int32_t stamp = -1;  // Of its latest offer.
    bool taken = false;
  };

  // Among equals, the one that was offered last goes first.
  void Offer(Node node) {
    State& state = nodes_[node];
    if (state.waits_for > 0 || state.taken) return;
    const Instr instr = sizes_.InstrOf(node);
    const bool is_scalar = instr.shape().element_count() == 1;
    state.stamp = offers_++;
    ready_.emplace(is_scalar ? std::numeric_limits<int64_t>::max() : state.gain,
                   is_scalar ? 0 : instr.use_count(), state.stamp, node);
  }

  Node CreditLastReader(ValueId id) {
    if (dataflow_.value(id).live_out || sizes_.Of(id) == 0) return kNoNode;
    for (const Read& read : dataflow_.ReadsOf(id)) {
      const Node node =
          dataflow_.PositionOf(dataflow_.module().Get(read.reader));
      if (nodes_[node].taken) continue;
      nodes_[node].gain += sizes_.Of(id);
      return node;
    }
    return kNoNode;
  }

  void Take(Node node) {
    nodes_[node].taken = true;
    std::vector<Node> credited;
    for (const Read& read : dataflow_.ReadsBy(sizes_.InstrOf(node))) {
      if (--readers_left_[read.value - first_value_] == 1)
        credited.push_back(CreditLastReader(read.value));
    }
    for (const Node next : graph_.after[node]) {
      if (--nodes_[next].waits_for == 0) Offer(next);
    }
    for (const Node reader : credited) {
      if (reader != kNoNode) Offer(reader);
    }
  }

  const Dataflow& dataflow_;
  const Sizes sizes_;
  const Precedence& graph_;
  const ValueId first_value_;
  std::vector<State> nodes_;
  std::vector<int32_t> readers_left_;
  std::priority_queue<std::tuple<int64_t, int, int32_t, Node>> ready_;
  int32_t offers_ = 0;
};

// By the uses beyond the first, and then the bytes, of all that each operand
// comes from. What is reached twice counts twice, up to all that there is.
Adjacency<Node> WidestFirst(const Sizes& sizes, const Precedence& graph) {
  std::vector<std::pair<int64_t, int64_t>> weights(graph.node_count);
  std::vector<std::pair<Node, Node>> edges;
  int64_t all_bytes = 0;
  std::vector<Node> sources;
  for (const Node node : DepthFirstOrder(graph, graph.before)) {
    const Instr instr = sizes.InstrOf(node);
    sources.assign(graph.before[node].begin(), graph.before[node].end());
    std::ranges::sort(sources);
    sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
    auto& [uses, bytes] = weights[node];
    if (!instr.is(Opcode::kParameter) && !instr.is(Opcode::kConstant)) {
      uses = std::max(0, instr.use_count() - 1);
      bytes = sizes.MadeBy(node);
      all_bytes += bytes;
    }
    for (const Node source : sources) {
      uses = std::min<int64_t>(uses + weights[source].first, graph.node_count);
      bytes = std::min(bytes + weights[source].second, all_bytes);
    }
    std::ranges::stable_sort(sources, std::ranges::greater(),
                             [&](Node source) { return weights[source]; });
    for (const Node source : sources) edges.emplace_back(node, source);
  }
  return {graph.node_count, edges};
}

}  // namespace

Order OrderAsXla(const Dataflow& dataflow, Computation computation,
                 const OrderProblem& problem) {
  const Precedence& graph = problem.graph;
  std::array<Order, 3> orders = {
      GreedyOrder(dataflow, computation, graph).Run(),
      DepthFirstOrder(graph, WidestFirst(Sizes(dataflow, computation), graph)),
      DepthFirstOrder(graph, graph.before)};
  std::array<int64_t, 3> peaks = {};
  for (size_t i = 0; i < orders.size(); ++i)
    peaks[i] = Profile(problem, orders[i]).Peak();
  return std::move(orders[std::ranges::min_element(peaks) - peaks.begin()]);
}

}  // namespace hoist::memory
