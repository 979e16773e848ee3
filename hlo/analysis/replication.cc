#include "hoist/hlo/analysis/replication.h"

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/replica_groups.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/hlo/semantics/variables.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/sharding.h"

namespace hoist {
namespace {

bool GivesItsGroupTheSame(Instr instr) {
  return instr.is(Opcode::kAllReduce) || instr.is(Opcode::kAllReduceStart) ||
         instr.is(Opcode::kAllGather);
}

bool GivesAllReplicasTheSame(Instr collective) {
  if (!GivesItsGroupTheSame(collective)) return false;
  const Attributes& attributes = collective.attributes();
  const ModuleConfig& config = collective.module().config();
  if (attributes.text(Attr::kCollectiveMode) == "cross_partition") return false;
  const int64_t everyone =
      config.replica_count *
      (attributes.flag(Attr::kUseGlobalDeviceIds) ? config.num_partitions : 1);
  const int64_t group = ReplicaGroupsOf(attributes).GroupSize();
  return group == 0 || group == everyone;
}

bool GivesAllPartitionsTheSame(Instr collective) {
  if (!GivesItsGroupTheSame(collective)) return false;
  const Attributes& attributes = collective.attributes();
  const int64_t group = ReplicaGroupsOf(attributes).GroupSize();
  return attributes.has(Attr::kChannelId) &&
         (group == 0 || group == collective.module().config().num_partitions);
}

// Whatever its operands are.
bool MayVary(Instr instr) {
  if (instr.is(Opcode::kCustomCall)) {
    return !IsAnnotation(instr) && !IsVariableRead(instr) &&
           !IsVariableWrite(instr);
  }
  if (instr.is(Opcode::kAllReduceDone)) return false;
  return instr.is(Opcode::kReplicaId) || instr.pinned() ||
         HasTrait(instr.opcode(), kEffect | kCollective);
}

}  // namespace

// An edge says that if one node varies, so does the other.
class ReplicationAnalysis::Graph {
 public:
  Graph(ReplicationAnalysis& result, Across across)
      : result_(result), across_(across) {
    AddNode(ElementType::kInvalid);  // kVarying
  }

  void Add(Instr instr) {
    std::vector<uint32_t>& slots = result_.slots_;
    uint32_t first = slots.size();
    if (instr.is(Opcode::kGetTupleElement)) {
      first = result_.first_slot_[instr.operand(0)] +
              instr.operand(0).shape().first_leaf_of(instr.tuple_index());
    } else if (instr.is(Opcode::kTuple)) {
      for (Instr element : instr.operands()) {
        ForEachNode(element, [&](uint32_t node) { slots.push_back(node); });
      }
    } else if (ForwardsOperand(instr)) {
      first = result_.first_slot_[instr.operand(0)];
    } else {
      for (Shape leaf : instr.shape().Leaves()) {
        slots.push_back(AddNode(leaf.type()));
      }
      result_.first_slot_[instr] = first;
      Connect(instr);
    }
    result_.first_slot_[instr] = first;
  }

  void Propagate() {
    std::vector<uint8_t>& varies = result_.varies_;
    varies.assign(nodes_.size(), 0);
    std::vector<uint32_t> pending = {kVarying};
    while (!pending.empty()) {
      const uint32_t node = pending.back();
      pending.pop_back();
      // A token has no value to differ in.
      if (varies[node] != 0 || nodes_[node].type == ElementType::kToken)
        continue;
      varies[node] = 1;
      for (int32_t i = nodes_[node].first_edge; i >= 0; i = edges_[i].next) {
        pending.push_back(edges_[i].to);
      }
    }
  }

 private:
  static constexpr uint32_t kVarying = 0;

  struct Node {
    ElementType type;
    int32_t first_edge = -1;
  };
  struct Edge {
    uint32_t to;
    int32_t next;
  };

  void Connect(Instr instr) {
    switch (instr.opcode()) {
      case Opcode::kParameter:
        if (instr.parent().is_entry()) ConnectEntryParameter(instr);
        return;
      case Opcode::kCall:
      case Opcode::kFusion:
        for (int i = 0; i < instr.operand_count(); ++i) {
          Forward(instr.operand(i), instr.callee().parameter(i));
        }
        Forward(instr.callee().root(), instr);
        return;
      case Opcode::kConditional:
        for (int i = 0; i < instr.callee_count(); ++i) {
          Forward(instr.operand(i + 1), instr.callee(i).parameter(0));
          Forward(instr.callee(i).root(), instr);
        }
        Decide(instr.operand(0), instr);
        return;
      case Opcode::kWhile:
        Forward(instr.operand(0), instr);
        Forward(instr.callee(0).root(), instr);
        Forward(instr, instr.callee(0).parameter(0));
        Forward(instr, instr.callee(1).parameter(0));
        Decide(instr.callee(1).root(), instr);
        return;
      default:
        if (across_ == kReplicas ? !GivesAllReplicasTheSame(instr)
                                 : !GivesAllPartitionsTheSame(instr))
          ConnectPlainOp(instr);
    }
  }

  void ConnectEntryParameter(Instr parameter) {
    const absl::Span<const int64_t> replicated =
        parameter.attributes().ints(Attr::kParameterReplication);
    for (int64_t i = 0; i < parameter.shape().leaf_count(); ++i) {
      const Sharding sharding = parameter.sharding().leaf(i);
      if (across_ == kReplicas
              ? i >= replicated.size() || replicated[i] == 0
              : !sharding || sharding != Sharding::Replicated()) {
        AddEdge(kVarying, NodeOf(parameter, i));
      }
    }
  }

  // All results depend on all operands. So does a variable that it may write.
  void ConnectPlainOp(Instr instr) {
    const uint32_t hub = AddNode(ElementType::kInvalid);
    if (MayVary(instr) ||
        (across_ == kPartitions && instr.is(Opcode::kPartitionId)))
      AddEdge(kVarying, hub);
    const bool writes = !IsVariableRead(instr);
    for (Instr operand : instr.operands()) {
      ForEachNode(operand, [&](uint32_t node) {
        AddEdge(node, hub);
        if (writes && IsVariable(node)) AddEdge(hub, node);
      });
    }
    for (Computation callee : instr.callees()) {
      ForEachNode(callee.root(), [&](uint32_t node) { AddEdge(node, hub); });
      // Reducers are shared widely, and the operands reach the hub anyway.
      if (!instr.is(Opcode::kAsyncStart)) continue;
      for (Instr parameter : callee.parameters()) {
        ForEachNode(parameter, [&](uint32_t node) { AddEdge(hub, node); });
      }
    }
    ForEachNode(instr, [&](uint32_t node) { AddEdge(hub, node); });
  }

  // A write to a variable shows in all its names, so those edges go both ways.
  void Forward(Instr from, Instr to) {
    for (int64_t i = 0; i < to.shape().leaf_count(); ++i) {
      AddEdge(NodeOf(from, i), NodeOf(to, i));
      if (IsVariable(NodeOf(to, i))) AddEdge(NodeOf(to, i), NodeOf(from, i));
    }
  }

  // Replicas that take different paths agree on nothing that those touch.
  void Decide(Instr selector, Instr control_flow) {
    const auto depend = [&](uint32_t node) {
      AddEdge(NodeOf(selector, 0), node);
    };
    ForEachNode(control_flow, depend);
    for (Instr operand : control_flow.operands()) {
      ForEachNode(operand, [&](uint32_t node) {
        if (IsVariable(node)) depend(node);
      });
    }
  }

  bool IsVariable(uint32_t node) const {
    return nodes_[node].type == ElementType::kOpaque;
  }

  uint32_t NodeOf(Instr instr, int64_t leaf) const {
    return result_.slots_[result_.first_slot_[instr] + leaf];
  }

  template <typename Visit>
  void ForEachNode(Instr instr, Visit visit) const {
    for (int64_t i = 0; i < instr.shape().leaf_count(); ++i) {
      visit(NodeOf(instr, i));
    }
  }

  uint32_t AddNode(ElementType type) {
    nodes_.push_back({type});
    return nodes_.size() - 1;
  }

  void AddEdge(uint32_t from, uint32_t to) {
    edges_.push_back({to, nodes_[from].first_edge});
    nodes_[from].first_edge = static_cast<int32_t>(edges_.size() - 1);
  }

  ReplicationAnalysis& result_;
  const Across across_;
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
};

ReplicationAnalysis::ReplicationAnalysis(const Module& module, Across across)
    : first_slot_(module, 0) {
  Graph graph(*this, across);
  for (Computation computation : module.computations()) {
    for (Instr instr : computation.instructions()) graph.Add(instr);
  }
  graph.Propagate();
}

bool ReplicationAnalysis::IsReplicated(Instr instr) const {
  for (int64_t leaf = 0; leaf < instr.shape().leaf_count(); ++leaf) {
    if (!IsReplicated(instr, leaf)) return false;
  }
  return true;
}

}  // namespace hoist
