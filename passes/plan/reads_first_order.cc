#include "hoist/passes/plan/reads_first_order.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/analysis/dataflow.h"
#include "hoist/hlo/analysis/effects.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/plan/adjacency.h"
#include "hoist/passes/plan/precedence.h"

namespace hoist::memory {
namespace {

Node NodeOf(const Dataflow& dataflow, const Read& read) {
  return dataflow.PositionOf(dataflow.module().Get(read.reader));
}

// A topological sort in which a writer waits for its targets' other readers
// until nothing else can run.
class Sorter {
 public:
  Sorter(const Dataflow& dataflow, Computation computation,
         absl::Span<const WriteWish> wishes, Effects& effects)
      : dataflow_(dataflow),
        order_(dataflow.OrderOf(computation)),
        graph_(static_cast<int32_t>(order_.size()),
               RequiredEdges(dataflow, computation, effects)),
        values_(dataflow.DefinedIn(computation)),
        missing_(graph_.node_count),
        awaited_(graph_.node_count),
        done_(graph_.node_count) {
    for (ValueId id = values_.begin; id < values_.end; ++id) {
      unread_.push_back(static_cast<int32_t>(dataflow.ReadsOf(id).size()));
    }
    std::vector<std::pair<int32_t, Waiter>> waiters;
    for (const WriteWish& wish : wishes) {
      const Node node = dataflow.PositionOf(wish.writer);
      const bool reads = std::ranges::binary_search(
          dataflow.ReadsOf(wish.target), node, {},
          [&](const Read& read) { return NodeOf(dataflow, read); });
      const Waiter waiter = {node, reads ? 1 : 0};
      if (unread_[wish.target - values_.begin] <= waiter.own_reads) continue;
      ++awaited_[node];
      waiters.emplace_back(wish.target - values_.begin, waiter);
    }
    waiters_ = Adjacency<Waiter>(values_.end - values_.begin, waiters);
  }

  std::vector<Instr> Run() {
    for (Node node = 0; node < graph_.node_count; ++node) {
      missing_[node] = graph_.before.count(node);
      if (missing_[node] == 0) MakeReady(node);
    }
    std::vector<Instr> sorted;
    while (!ready_.empty() || !waiting_.empty()) {
      Queue& queue = ready_.empty() ? waiting_ : ready_;
      const Node node = queue.top();
      queue.pop();
      if (done_[node] != 0) continue;
      sorted.push_back(order_[node]);
      Finish(node);
    }
    return sorted;
  }

 private:
  using Queue = std::priority_queue<Node, std::vector<Node>, std::greater<>>;
  struct Waiter {
    Node node = kNoNode;
    int32_t own_reads = 0;
  };

  void MakeReady(Node node) {
    (awaited_[node] == 0 ? ready_ : waiting_).push(node);
  }

  void Finish(Node node) {
    done_[node] = 1;
    for (const Read& read : dataflow_.ReadsBy(order_[node])) {
      const int32_t value = read.value - values_.begin;
      if (--unread_[value] > 1) continue;
      for (const Waiter& waiter : waiters_[value]) {
        if (waiter.own_reads == unread_[value] &&
            --awaited_[waiter.node] == 0 && missing_[waiter.node] == 0) {
          ready_.push(waiter.node);
        }
      }
    }
    for (const Node next : graph_.after[node]) {
      if (--missing_[next] == 0) MakeReady(next);
    }
  }

  const Dataflow& dataflow_;
  absl::Span<const Instr> order_;
  Precedence graph_;
  Dataflow::Range values_;
  Adjacency<Waiter> waiters_;
  std::vector<int32_t> unread_;   // By value: readers that have not run.
  std::vector<int32_t> missing_;  // By node: predecessors that have not run.
  // By node: targets that others have yet to read.
  std::vector<int32_t> awaited_;
  std::vector<uint8_t> done_;
  Queue ready_;
  Queue waiting_;
};

}  // namespace

std::vector<Instr> ReadsFirstOrder(const Dataflow& dataflow,
                                   Computation computation,
                                   absl::Span<const WriteWish> wishes,
                                   Effects& effects) {
  const bool all_granted =
      std::ranges::all_of(wishes, [&](const WriteWish& wish) {
        const absl::Span<const Read> reads = dataflow.ReadsOf(wish.target);
        return reads.empty() || NodeOf(dataflow, reads.back()) <=
                                    dataflow.PositionOf(wish.writer);
      });
  if (!all_granted) return Sorter(dataflow, computation, wishes, effects).Run();
  const absl::Span<const Instr> order = dataflow.OrderOf(computation);
  return {order.begin(), order.end()};
}

}  // namespace hoist::memory
