#include "hoist/passes/lazy/forward_branch_results.h"

#include <vector>

#include "hoist/hlo/builder.h"
#include "hoist/hlo/tuple_edits.h"
#include "hoist/passes/control_flow/conditional_edits.h"
#include "hoist/passes/lazy/visit.h"

namespace hoist {
namespace {

// The outer value that `value` equals whenever `later` takes this branch.
Instr KnownValue(Instr value, Instr later, int branch) {
  if (!value.is(Opcode::kGetTupleElement) || value.has_control_edges() ||
      value.sharding())
    return {};
  const Instr earlier = value.operand(0);
  if (!earlier.is(Opcode::kConditional) ||
      earlier.operand(0) != later.operand(0) ||
      earlier.callee_count() != later.callee_count() || earlier.sharding() ||
      !WhyNotEditable(earlier).empty()) {
    return {};
  }
  const Instr root = earlier.callee(branch).root();
  if (!root.is(Opcode::kTuple)) return {};
  const Instr outer =
      OuterValue(earlier, branch, root.operand(value.tuple_index()));
  return outer && outer.shape() == value.shape() && outer.shape().is_array()
             ? outer
             : Instr();
}

bool Forward(Editor& editor, Instr conditional, int branch) {
  const Instr operand = conditional.operand(branch + 1);
  if (!operand.is(Opcode::kTuple) || operand.pinned() ||
      operand.has_control_edges())
    return false;
  std::vector<Instr> elements = operand.operands().ToVector();
  bool changed = false;
  for (Instr& element : elements) {
    while (const Instr known = KnownValue(element, conditional, branch)) {
      element = known;
      changed = true;
    }
  }
  // Another branch may share the tuple, and knows nothing of these values.
  if (changed)
    editor.SetOperand(conditional, branch + 1,
                      editor.Clone(operand, operand.parent(), elements));
  return changed;
}

}  // namespace

bool ForwardBranchResults(Module& module) {
  Editor editor(module);
  return VisitFromEntry(
      module, Opcode::kConditional,
      [&](Computation /*computation*/, const std::vector<Instr>& order) {
        bool changed = false;
        for (const Instr instr : order) {
          if (!instr.is(Opcode::kConditional) || !WhyNotEditable(instr).empty())
            continue;
          for (int branch = 0; branch < instr.callee_count(); ++branch)
            changed |= Forward(editor, instr, branch);
        }
        return changed;
      });
}

}  // namespace hoist
