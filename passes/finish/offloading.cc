#include "hoist/passes/finish/offloading.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/shape.h"
#include "hoist/passes/finish/layout_graph.h"

namespace hoist {
namespace {

// The operand whose elements the instruction only stores or picks from, or -1.
int CarriedOperand(Instr instr) {
  switch (instr.opcode()) {
    case Opcode::kDynamicUpdateSlice:
      return 1;
    case Opcode::kBroadcast:
      return instr.shape().element_count() ==
                     instr.operand(0).shape().element_count()
                 ? 0
                 : -1;
    case Opcode::kDynamicSlice:
    case Opcode::kReshape:
    case Opcode::kSlice:
    case Opcode::kTranspose:
      return 0;
    default:
      // The verifier does not check a custom call's operands.
      return CustomCallOf(instr) == CustomCall::kShardingConstraint &&
                     instr.operand_count() > 0 &&
                     instr.operand(0).shape().is_array()
                 ? 0
                 : -1;
  }
}

// An array that is only there to be filled in.
bool IsBlank(Instr instr) {
  return (instr.is(Opcode::kBroadcast) &&
          instr.operand(0).shape().is_scalar()) ||
         CustomCallOf(instr) == CustomCall::kAllocate;
}

class Marker {
 public:
  Marker(const Module& module, LayoutGraph& graph)
      : module_(module), graph_(graph) {}

  void Run() {
    std::vector<int32_t> pending;
    for (uint32_t i = 0; i < module_.instruction_limit(); ++i) {
      const Instr instr = module_.Get(InstrId{i});
      if (instr.is(Opcode::kCustomCall) && !instr.removed() &&
          instr.shape().is_array() && Offloads(instr))
        pending.push_back(NodeOf(instr));
    }
    if (pending.empty()) return;
    FindFlows();
    std::vector<bool> reached(graph_.nodes.size());
    while (!pending.empty()) {
      const int32_t node = pending.back();
      pending.pop_back();
      if (reached[node]) continue;
      reached[node] = true;
      PutOnHost(node);
      pending.insert(pending.end(), flows_[node].begin(), flows_[node].end());
    }
    // What is filled in on the host need never be on the chip.
    for (const Instr blank : blanks_) {
      const std::vector<int32_t>& targets = flows_[NodeOf(blank)];
      if (!targets.empty() && std::ssize(targets) == blank.use_count() &&
          absl::c_all_of(targets, [&](int32_t node) { return reached[node]; }))
        PutOnHost(NodeOf(blank));
    }
  }

 private:
  int32_t NodeOf(Instr array) const {
    return graph_.slots[graph_.slots_of[array]];
  }

  void FindFlows() {
    flows_.resize(graph_.nodes.size());
    for (const LayoutDemand& demand : graph_.demands) {
      // The signature says where results go, and a kernel has its own wishes.
      const bool hands_on =
          demand.operand == LayoutDemand::kAsRoot
              ? !demand.reader.parent().is_entry()
              : HasTrait(demand.reader.opcode(), kControlFlow) ||
                    demand.reader.is(Opcode::kDynamicUpdateSlice);
      for (int32_t leaf = 0;
           hands_on && demand.exact && leaf < demand.leaf_count; ++leaf)
        flows_[graph_.slots[demand.given + leaf]].push_back(
            graph_.slots[demand.wanted + leaf]);
    }
    for (uint32_t i = 0; i < module_.instruction_limit(); ++i) {
      const Instr instr = module_.Get(InstrId{i});
      if (instr.removed() || !instr.shape().is_array()) continue;
      if (IsBlank(instr)) {
        blanks_.push_back(instr);
      } else if (const int operand = CarriedOperand(instr); operand >= 0) {
        flows_[NodeOf(instr.operand(operand))].push_back(NodeOf(instr));
      }
    }
  }

  void PutOnHost(int32_t node) {
    Shape& shape = graph_.nodes[node].shape;
    Layout layout = shape.layout();
    layout.memory_space = kHostMemorySpace;
    shape = shape.WithLayout(layout);
  }

  const Module& module_;
  LayoutGraph& graph_;
  std::vector<std::vector<int32_t>> flows_;  // By node: where its bytes go.
  std::vector<Instr> blanks_;
};

}  // namespace

void MarkOffloadedArrays(const Module& module, LayoutGraph& graph) {
  Marker(module, graph).Run();
}

}  // namespace hoist
