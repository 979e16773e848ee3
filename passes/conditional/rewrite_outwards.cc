// The two moves that leave one copy of what every branch computed.

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/sharding.h"
#include "hoist/hlo/tuple_edits.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/rewriter.h"
#include "hoist/passes/control_flow/conditional_edits.h"
#include "hoist/passes/control_flow/sink.h"

namespace hoist {
namespace {

void UnshareBranches(Editor& editor, Instr conditional, Group& group) {
  for (int b = 0; b < conditional.callee_count(); ++b) {
    if (conditional.callee(b).caller_count() == 1) continue;
    std::vector<Instr> column;
    for (const GroupNode& node : group.nodes) {
      if (node.role != GroupNode::kOuter) column.push_back(node.instrs[b]);
    }
    UnshareBranch(editor, conditional, b, absl::MakeSpan(column));
    auto clone = column.begin();
    for (GroupNode& node : group.nodes) {
      if (node.role != GroupNode::kOuter) node.instrs[b] = *clone++;
    }
  }
}

// Joining order will not do: a later member may read an earlier one.
std::vector<int> MoversOperandsFirst(const Group& group) {
  std::vector<int> readers(group.nodes.size(), 0);
  for (int member : group.members) {
    for (int operand : group.nodes[member].operands) ++readers[operand];
  }
  std::vector<int> order = {0};
  for (int next = 0; next < order.size(); ++next) {
    for (int operand : group.nodes[order[next]].operands) {
      if (--readers[operand] == 0) order.push_back(operand);
    }
  }
  std::erase_if(order, [&](int node) {
    return group.nodes[node].role != GroupNode::kMoves;
  });
  absl::c_reverse(order);
  return order;
}

// Clones the movers beside the conditional. `outside` has each node's value
// there, and gains the movers'.
void CloneMovers(Editor& editor, Instr conditional, const Group& group,
                 absl::Span<const int> movers, std::vector<Instr>& outside) {
  std::vector<Instr> operands;
  for (int mover : movers) {
    const GroupNode& node = group.nodes[mover];
    operands.clear();
    for (int operand : node.operands) {
      const Instr outer = group.nodes[operand].outer;
      operands.push_back(outer ? outer : outside[operand]);
    }
    outside[mover] = editor.Clone(node.instr(), conditional.parent(), operands);
  }
}

void RemoveMovers(Editor& editor, const Group& group) {
  std::vector<Instr> originals;
  for (const GroupNode& node : group.nodes) {
    if (node.role != GroupNode::kMoves) continue;
    originals.insert(originals.end(), node.instrs.begin(), node.instrs.end());
  }
  RemoveOriginals(editor, originals);
}

// An elementwise op's operands are best sharded as it is.
std::vector<Sharding> GuessShardings(const Group& group,
                                     absl::Span<const int> movers,
                                     absl::Span<const int> old_results,
                                     absl::Span<const Slot> old_slots) {
  std::vector<Sharding> guesses(group.nodes.size());
  for (int i = 0; i < old_results.size(); ++i) {
    guesses[old_results[i]] = old_slots[i].sharding;
  }
  for (auto mover = movers.rbegin(); mover != movers.rend(); ++mover) {
    const Instr instr = group.nodes[*mover].instr();
    const Sharding guess =
        instr.sharding() ? instr.sharding() : guesses[*mover];
    if (!guess || !instr.is_elementwise() || !instr.shape().is_array())
      continue;
    for (int operand : group.nodes[*mover].operands) {
      if (group.nodes[operand].instr().shape().dims() == instr.shape().dims()) {
        guesses[operand] = guess;
      }
    }
  }
  return guesses;
}

class OutRewriter {
 public:
  OutRewriter(Editor& editor, Instr conditional, const Group& group)
      : editor_(editor),
        conditional_(conditional),
        group_(group),
        movers_(MoversOperandsFirst(group)),
        result_of_(group.nodes.size(), -1),
        outside_(group.nodes.size()) {}

  void Run() {
    Open();
    const std::vector<Instr> old_readers = conditional_.users();
    const std::vector<Slot> old_slots = SlotsOf(conditional_);
    AddNewResults(GuessShardings(group_, movers_, old_results_, old_slots));
    ReadOldResults(old_readers, old_slots);
    CloneMovers(editor_, conditional_, group_, movers_, outside_);
    for (Instr reader : old_readers) Forward(reader, old_slots);

    std::vector<int> kept;
    for (int result : result_of_) {
      if (result >= 0) kept.push_back(result);
    }
    KeepResults(editor_, conditional_, kept);
    RemoveMovers(editor_, group_);
  }

 private:
  // A root that is not a `tuple` is the one result.
  void Open() {
    const GroupNode& roots = group_.nodes[0];
    if (roots.role == GroupNode::kCarries) {
      old_results_.assign(roots.operands.begin(), roots.operands.end());
      OpenResults(editor_, conditional_);
    } else {
      old_results_ = {0};
      WrapResult(editor_, conditional_);
    }
    for (int i = 0; i < old_results_.size(); ++i) {
      const int node = old_results_[i];
      if (Stays(node) && result_of_[node] < 0) result_of_[node] = i;
    }
  }

  bool Stays(int node) const {
    return group_.nodes[node].role == GroupNode::kStays;
  }

  void AddNewResults(absl::Span<const Sharding> guesses) {
    std::vector<int> nodes;
    std::vector<NewResult> results;
    for (int node = 0; node < group_.nodes.size(); ++node) {
      if (!Stays(node) || result_of_[node] >= 0) continue;
      const auto& instrs = group_.nodes[node].instrs;
      result_of_[node] = static_cast<int>(old_results_.size() + results.size());
      nodes.push_back(node);
      results.push_back({{instrs.begin(), instrs.end()}, guesses[node]});
    }
    const std::vector<Instr> readers =
        AddResults(editor_, conditional_, results);
    for (int i = 0; i < nodes.size(); ++i) outside_[nodes[i]] = readers[i];
  }

  // Finds a reader for each old result that stays and that a mover reads.
  void ReadOldResults(absl::Span<const Instr> old_readers,
                      absl::Span<const Slot> old_slots) {
    for (Instr reader : old_readers) {
      const int node = old_results_[reader.tuple_index()];
      if (Stays(node) && !reader.has_control_edges()) outside_[node] = reader;
    }
    for (int mover : movers_) {
      for (int node : group_.nodes[mover].operands) {
        if (!Stays(node) || outside_[node]) continue;
        outside_[node] = AddReader(editor_, conditional_, result_of_[node],
                                   old_slots[result_of_[node]]);
      }
    }
  }

  void Forward(Instr reader, absl::Span<const Slot> old_slots) {
    const int index = reader.tuple_index();
    const int node = old_results_[index];
    if (Stays(node)) {
      editor_.SetNumber(reader, result_of_[node]);
    } else if (const Instr outer = group_.nodes[node].outer) {
      ForwardReader(editor_, reader, outer);
    } else {
      ForwardReader(editor_, reader, outside_[node]);
      InheritSharding(editor_, outside_[node], old_slots[index]);
    }
  }

  Editor& editor_;
  Instr conditional_;
  const Group& group_;
  std::vector<int> movers_;
  std::vector<int> old_results_;  // The node of each.
  std::vector<int> result_of_;    // Of each node that stays.
  std::vector<Instr> outside_;    // Each node's value after the conditional.
};

// Stops passing what only the moved instructions read.
void DropUnreadOperands(Editor& editor, Instr conditional, int branch) {
  const Computation body = conditional.callee(branch);
  std::vector<Instr> readers = body.parameter(0).users();
  std::erase_if(readers, [](Instr r) { return r.has_control_edges(); });
  RemoveOriginals(editor, readers);
  const std::vector<bool> read = ElementsRead(body);
  std::vector<int> kept;
  for (int i = 0; i < read.size(); ++i) {
    if (read[i]) kept.push_back(i);
  }
  KeepOperands(editor, conditional, branch, kept);
}

// Makes what stays in the branch read the movers' copies outside.
void PassMovers(Editor& editor, Instr conditional, int branch,
                const Group& group, absl::Span<const Instr> outside) {
  absl::flat_hash_set<Instr> movers;
  for (int member : group.members) {
    movers.insert(group.nodes[member].instrs[branch]);
  }
  std::vector<Instr> originals;
  std::vector<Instr> copies;
  for (int member : group.members) {
    const Instr original = group.nodes[member].instrs[branch];
    const bool is_element = original.is(Opcode::kGetTupleElement) &&
                            original.operand(0).is(Opcode::kParameter);
    if (is_element || IsFreeToCopy(original) || !IsReadBeyond(original, movers))
      continue;
    originals.push_back(original);
    copies.push_back(outside[member]);
  }
  OpenOperand(editor, conditional, branch);
  const std::vector<Instr> readers =
      AddOperands(editor, conditional, branch, copies);
  for (int i = 0; i < readers.size(); ++i) {
    editor.ReplaceAllUses(originals[i], readers[i]);
  }
}

}  // namespace

void MoveOut(Editor& editor, Instr conditional, Group group) {
  UnshareBranches(editor, conditional, group);
  OutRewriter(editor, conditional, group).Run();
}

void MoveAhead(Editor& editor, Instr conditional, Group group) {
  UnshareBranches(editor, conditional, group);
  std::vector<Instr> outside(group.nodes.size());
  CloneMovers(editor, conditional, group, group.members, outside);
  for (int b = 0; b < conditional.callee_count(); ++b) {
    PassMovers(editor, conditional, b, group, outside);
  }
  RemoveMovers(editor, group);
  for (int b = 0; b < conditional.callee_count(); ++b) {
    DropUnreadOperands(editor, conditional, b);
  }
  // Constants that only the branches still read were copied for nothing.
  std::erase(outside, Instr());
  RemoveOriginals(editor, outside);
}

}  // namespace hoist
