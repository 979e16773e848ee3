// Inlines calls.

#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/passes/rewrite/inline.h"
#include "hoist/passes/rewrite/rule.h"
#include "hoist/passes/simplify/rules.h"

namespace hoist {
namespace {

// A call hides its body from every other rule.
bool InlineCall(RuleContext& context, Instr call) {
  const Computation callee = call.callee();
  if (!SameIgnoringLayout(call.shape(), callee.root().shape())) return false;
  for (int i = 0; i < call.operand_count(); ++i) {
    if (!SameIgnoringLayout(call.operand(i).shape(),
                            callee.parameter(i).shape())) {
      return false;
    }
  }
  return ReplaceByBody(context, call, callee, call.operands().ToVector());
}

}  // namespace

void AddCallRules(RuleSet& rules) {
  // From the outside in, each instruction is copied once however deep it lies.
  rules.Add({Opcode::kCall}, Rule{.edit = InlineCall, .before_callees = true});
}

}  // namespace hoist
