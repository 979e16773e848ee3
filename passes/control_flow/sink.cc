#include "hoist/passes/control_flow/sink.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hoist/hlo/analysis/effects.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/tuple_edits.h"
#include "hoist/passes/control_flow/conditional_edits.h"

namespace hoist {
namespace {

using InstrSet = absl::flat_hash_set<Instr>;

struct Subgraph {
  std::vector<Instr> members;  // Operands first.
  std::vector<Instr> inputs;
};

// The members that `outputs` depend on through members alone.
Subgraph SubgraphOf(absl::Span<const Instr> outputs, const InstrSet& members) {
  Subgraph subgraph;
  InstrSet seen;
  std::vector<std::pair<Instr, int>> stack;
  const auto visit = [&](Instr instr) {
    if (!seen.insert(instr).second) return;
    if (members.contains(instr)) {
      stack.emplace_back(instr, 0);
    } else {
      subgraph.inputs.push_back(instr);
    }
  };
  for (Instr output : outputs) {
    visit(output);
    while (!stack.empty()) {
      const auto [instr, slot] = stack.back();
      if (slot < instr.operand_count()) {
        ++stack.back().second;
        visit(instr.operand(slot));
      } else {
        subgraph.members.push_back(instr);
        stack.pop_back();
      }
    }
  }
  return subgraph;
}

bool PassesMember(Instr operand, const InstrSet& members) {
  if (!operand.is(Opcode::kTuple) || operand.has_control_edges()) {
    return members.contains(operand);
  }
  for (Instr element : operand.operands()) {
    if (members.contains(element)) return true;
  }
  return false;
}

void SinkIntoBranch(Editor& editor, Instr conditional, int branch,
                    const InstrSet& members) {
  OpenOperand(editor, conditional, branch);
  const Computation body = conditional.callee(branch);
  const Instr tuple = conditional.operand(branch + 1);
  const std::vector<Slot> slots = SlotsOf(body.parameter(0));

  std::vector<Instr> readers;
  std::vector<Instr> outputs;
  for (Instr reader : body.parameter(0).users()) {
    const Instr element = tuple.operand(reader.tuple_index());
    if (!members.contains(element)) continue;
    readers.push_back(reader);
    outputs.push_back(element);
  }
  const Subgraph subgraph = SubgraphOf(outputs, members);
  const std::vector<Instr> inputs =
      AddOperands(editor, conditional, branch, subgraph.inputs);

  absl::flat_hash_map<Instr, Instr> inner;
  for (int i = 0; i < inputs.size(); ++i) inner[subgraph.inputs[i]] = inputs[i];
  std::vector<Instr> operands;
  for (Instr member : subgraph.members) {
    operands.clear();
    for (Instr operand : member.operands()) operands.push_back(inner[operand]);
    inner[member] = editor.Clone(member, body, operands);
  }
  for (int i = 0; i < readers.size(); ++i) {
    const Slot& slot = slots[readers[i].tuple_index()];
    ForwardReader(editor, readers[i], inner[outputs[i]]);
    InheritSharding(editor, inner[outputs[i]], slot);
  }

  std::vector<int> kept;
  for (int i = 0; i < tuple.operand_count(); ++i) {
    if (!members.contains(tuple.operand(i))) kept.push_back(i);
  }
  KeepOperands(editor, conditional, branch, kept);
}

}  // namespace

void SinkIntoBranches(Editor& editor, Instr conditional,
                      absl::Span<const Instr> members) {
  const InstrSet member_set(members.begin(), members.end());
  for (int b = 0; b < conditional.callee_count(); ++b) {
    if (PassesMember(conditional.operand(b + 1), member_set)) {
      SinkIntoBranch(editor, conditional, b, member_set);
    }
  }
  RemoveOriginals(editor, members);
}

bool IsReadBeyond(Instr value, const InstrSet& members) {
  return value.is_root() || absl::c_any_of(value.uses(), [&](const Use& use) {
           return !members.contains(use.user);
         });
}

void RemoveOriginals(Editor& editor, absl::Span<const Instr> originals) {
  const InstrSet removable(originals.begin(), originals.end());
  std::vector<Instr> pending(originals.begin(), originals.end());
  while (!pending.empty()) {
    const Instr instr = pending.back();
    pending.pop_back();
    if (instr.removed() || instr.use_count() > 0 || instr.is_root()) continue;
    for (Instr operand : instr.operands()) {
      if (removable.contains(operand)) pending.push_back(operand);
    }
    const std::vector<Computation> callees = instr.callees();
    editor.Remove(instr);
    for (Computation callee : callees) {
      if (!callee.removed()) RemoveIfUncalled(editor, callee);
    }
  }
}

}  // namespace hoist
