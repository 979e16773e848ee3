// Replaces a chain of views by one view of the array that it starts from.

#include <algorithm>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/rewrite/rule.h"
#include "hoist/passes/simplify/rules.h"
#include "hoist/passes/simplify/view.h"

namespace hoist {
namespace {

// A composed view has at most five steps, so a longer chain is composed a step
// at a time.
constexpr int kLongestChain = 6;

bool IsAccess(Opcode opcode) {
  return opcode == Opcode::kSlice || opcode == Opcode::kDynamicSlice;
}

// What a list of steps costs besides its length; lower is better.
struct Form {
  int accesses = 0;
  int dynamic_depth = 0;  // Counted from 1, so that static is less.
  int access_depth = 0;   // Steps that handle elements which are then dropped.
  int shuffles = 0;       // Transposes and broadcasts, where a reshape is free.

  auto operator<=>(const Form&) const = default;
};

Form FormOf(const std::vector<Opcode>& steps) {
  Form form;
  for (int i = 0; i < steps.size(); ++i) {
    if (IsAccess(steps[i])) {
      ++form.accesses;
      form.access_depth += i;
    } else if (steps[i] != Opcode::kReshape) {
      ++form.shuffles;
    }
    if (steps[i] == Opcode::kDynamicSlice) form.dynamic_depth += i + 1;
  }
  return form;
}

// Steps that others read stay, so more instructions are made than die only to
// save an access.
bool Improves(absl::Span<const Instr> chain, const std::vector<Opcode>& steps) {
  std::vector<Opcode> old_steps;
  for (auto step = chain.rbegin(); step != chain.rend(); ++step) {
    old_steps.push_back(step->opcode());
  }
  const Form before = FormOf(old_steps);
  const Form after = FormOf(steps);
  if (after.accesses < before.accesses && before.accesses > 1) return true;
  size_t dying = 1;
  while (dying < chain.size() && chain[dying].use_count() == 1 &&
         !chain[dying].is_root()) {
    ++dying;
  }
  return steps.size() <= dying &&
         (steps.size() < chain.size() || after < before);
}

// The common case, seen without building a view.
bool IsShortestAlone(Instr step) {
  const Shape operand = step.operand(0).shape();
  if (step.is(Opcode::kDynamicSlice) || step.is(Opcode::kTranspose))
    return false;
  if (step.is(Opcode::kReshape)) return operand.dims() != step.shape().dims();
  return operand.element_count() != step.shape().element_count();
}

Instr ComposeViews(RuleContext& context, Instr last) {
  if (!IsViewStep(last)) return {};
  absl::InlinedVector<Instr, kLongestChain> chain = {last};
  for (Instr step = last.operand(0);
       chain.size() < kLongestChain && IsViewStep(step) &&
       context.SeesThrough(step);
       step = step.operand(0)) {
    chain.push_back(step);
  }
  for (; !chain.empty(); chain.pop_back()) {
    if (chain.size() == 1 && IsShortestAlone(last)) break;
    const View view(chain);
    if (Improves(chain, view.Steps())) return view.Build(context.build());
  }
  return {};
}

}  // namespace

void AddComposeSlicesRules(RuleSet& rules) {
  rules.Add({Opcode::kBroadcast, Opcode::kDynamicSlice, Opcode::kReshape,
             Opcode::kSlice, Opcode::kTranspose},
            ComposeViews);
}

}  // namespace hoist
