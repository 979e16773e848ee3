#include "hoist/tests/evaluator/broken_passes.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/pass.h"

namespace hoist {
namespace {

bool SwapOperands(Editor& editor, Instr instr) {
  if (!instr.is(Opcode::kSubtract)) return false;
  editor.SetOperands(instr, {instr.operand(1), instr.operand(0)});
  return true;
}

bool DropEffect(Editor& editor, Instr instr) {
  if (!instr.is(Opcode::kOutfeed)) return false;
  editor.ReplaceAllUses(instr, instr.operand(1));
  editor.Remove(instr);
  return true;
}

bool TakeWrongBranch(Editor& editor, Instr instr) {
  if (!instr.is(Opcode::kConditional) || instr.callee_count() < 2) return false;
  std::vector<Instr> operands = instr.operands().ToVector();
  std::vector<Computation> branches = instr.callees();
  std::swap(operands[1], operands[2]);
  std::swap(branches[0], branches[1]);
  editor.SetOperands(instr, operands);
  editor.SetCallees(instr, branches);
  return true;
}

PassInfo Everywhere(const std::string& name, bool (*rewrite)(Editor&, Instr)) {
  const auto run = [rewrite](Module& module,
                             PassContext&) -> absl::StatusOr<bool> {
    Editor editor(module);
    bool changed = false;
    for (const Computation computation : module.computations()) {
      for (const Instr instr : computation.instructions())
        changed |= rewrite(editor, instr);
    }
    return changed;
  };
  return {.name = name, .summary = "Wrong on purpose.", .run = run};
}

}  // namespace

std::vector<PassInfo> BrokenPasses() {
  return {Everywhere("swap-operands", SwapOperands),
          Everywhere("drop-effect", DropEffect),
          Everywhere("wrong-branch", TakeWrongBranch)};
}

}  // namespace hoist
