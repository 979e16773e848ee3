#include "hoist/passes/lazy/branch_loops.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "hoist/cost_model/branch_odds.h"
#include "hoist/hlo/analysis/effects.h"
#include "hoist/hlo/builder.h"
#include "hoist/passes/control_flow/conditional_edits.h"

namespace hoist {
namespace {

// The values that a branch is passed, one by one.
std::vector<Instr> InputsOf(Instr conditional, int branch) {
  const Instr operand = conditional.operand(branch + 1);
  return operand.is(Opcode::kTuple) ? operand.operands().ToVector()
                                    : std::vector<Instr>{operand};
}

class LoopRewriter {
 public:
  LoopRewriter(Editor& editor, Instr conditional, const BranchLoopPlan& plan)
      : editor_(editor),
        build_(editor, conditional),
        conditional_(conditional),
        plan_(plan),
        results_(plan.homes) {
    for (int i = 0; i < plan.homes.size(); ++i) {
      if (plan.homes[i]) result_at_home_[plan.homes[i]] = i;
    }
  }

  void Run() {
    const std::vector<Shape> shapes = conditional_.shape().Leaves();
    if (plan_.eager_branch >= 0) {
      const std::vector<Instr> eager =
          CallBranch(build_, plan_.eager_branch,
                     InputsOf(conditional_, plan_.eager_branch));
      for (int i = 0; i < shapes.size(); ++i) {
        if (!KeepsHome(plan_.eager_branch, i)) results_[i] = eager[i];
      }
    }
    at_home_.resize(shapes.size());
    for (size_t i = 0; i < shapes.size(); ++i) {
      at_home_[i] = results_[i] && results_[i] == plan_.homes[i];
      if (!results_[i])
        results_[i] = build_.Op(Opcode::kBroadcast, shapes[i],
                                {build_.IntConstant(shapes[i].type(), 0)});
    }
    for (int branch = 0; branch < conditional_.callee_count(); ++branch) {
      if (branch != plan_.eager_branch) AddLoops(branch);
    }
    editor_.ReplaceAllUses(conditional_, conditional_.shape().is_tuple()
                                             ? build_.Tuple(results_)
                                             : results_.front());
    const std::vector<Computation> branches = conditional_.callees();
    editor_.Remove(conditional_);
    for (const Computation branch : branches) RemoveIfUncalled(editor_, branch);
  }

 private:
  bool KeepsHome(int branch, int result) const {
    return plan_.homes[result] &&
           PassedThrough(conditional_, branch, result) == plan_.homes[result];
  }

  // A call, which the simplifier then inlines.
  std::vector<Instr> CallBranch(Builder& build, int branch,
                                const std::vector<Instr>& inputs) {
    const bool is_bundled = conditional_.operand(branch + 1).is(Opcode::kTuple);
    const Instr call =
        build.Call(conditional_.callee(branch),
                   {is_bundled ? build.Tuple(inputs) : inputs.front()});
    if (!call.shape().is_tuple()) return {call};
    std::vector<Instr> values(call.shape().tuple_size());
    for (int i = 0; i < values.size(); ++i)
      values[i] = build.GetTupleElement(call, i);
    return values;
  }

  // An index out of range chooses the last branch.
  Instr IsChosen(int branch) {
    const Instr selector = conditional_.operand(0);
    if (selector.shape().type() == ElementType::kPred)
      return branch == 0 ? selector : build_.Unary(Opcode::kNot, selector);
    if (branch + 1 < conditional_.callee_count())
      return build_.Compare("EQ", selector,
                            build_.IntConstant(ElementType::kS32, branch));
    return build_.Compare("GE", build_.Convert(selector, ElementType::kU32),
                          build_.IntConstant(ElementType::kU32, branch));
  }

  Builder NewComputation(absl::string_view name) {
    const Computation computation = editor_.AddComputation(name);
    editor_.SetExecutionThread(computation,
                               conditional_.parent().execution_thread());
    return {editor_, computation};
  }

  void AddLoops(int branch) {
    const std::vector<int>& late = plan_.late_results[branch];
    std::vector<int> early;
    for (int i = 0; i < results_.size(); ++i) {
      if (!(at_home_[i] && KeepsHome(branch, i)) &&
          !std::binary_search(late.begin(), late.end(), i))
        early.push_back(i);
    }
    const Instr has_run = AddLoop(branch, IsChosen(branch), early);
    // Asking the first loop, and not the selector, is what orders the two.
    if (!late.empty()) AddLoop(branch, has_run, late);
  }

  // The state is: whether to run, whether it has, the results that it writes,
  // and what else the branch reads. Returns whether it has run.
  Instr AddLoop(int branch, Instr should_run, const std::vector<int>& changed) {
    constexpr int kFirstResult = 2;
    std::vector<Instr> state = {should_run,
                                build_.IntConstant(ElementType::kPred, 0)};
    absl::flat_hash_map<Instr, int> slot_of;
    for (const int i : changed) {
      if (at_home_[i]) slot_of[plan_.homes[i]] = static_cast<int>(state.size());
      state.push_back(results_[i]);
    }
    std::vector<Instr> inputs = InputsOf(conditional_, branch);
    for (const Instr input : inputs) {
      if (!slot_of.try_emplace(input, state.size()).second) continue;
      // If this branch runs, no other has, so a result is still what it started
      // as. Reading that, and not the original, lets the original be
      // overwritten.
      const auto result = result_at_home_.find(input);
      state.push_back(result != result_at_home_.end() &&
                              at_home_[result->second]
                          ? results_[result->second]
                          : input);
    }
    const Instr initial = build_.Tuple(state);

    Builder condition = NewComputation("is_chosen");
    editor_.SetRoot(
        condition.GetTupleElement(condition.Parameter(0, initial.shape()), 0));

    Builder body = NewComputation("once");
    const Instr parameter = body.Parameter(0, initial.shape());
    const Instr guarded = plan_.guard_bodies
                              ? body.Unary(Opcode::kOptBarrier, parameter)
                              : parameter;
    for (int i = 0; i < state.size(); ++i)
      state[i] = body.GetTupleElement(guarded, i);
    for (Instr& input : inputs) input = state[slot_of[input]];
    const std::vector<Instr> values = CallBranch(body, branch, inputs);
    state[0] = body.IntConstant(ElementType::kPred, 0);
    state[1] = body.IntConstant(ElementType::kPred, 1);
    for (size_t i = 0; i < changed.size(); ++i)
      state[kFirstResult + i] = values[changed[i]];
    editor_.SetRoot(body.Tuple(state));

    const Instr loop = build_.While(initial, condition.parent(), body.parent());
    for (int i = 0; i < changed.size(); ++i)
      results_[changed[i]] = build_.GetTupleElement(loop, kFirstResult + i);
    return build_.GetTupleElement(loop, 1);
  }

  Editor& editor_;
  Builder build_;
  Instr conditional_;
  const BranchLoopPlan& plan_;
  std::vector<Instr> results_;  // After the loops so far.
  std::vector<bool> at_home_;   // Whether each started as its home.
  absl::flat_hash_map<Instr, int> result_at_home_;
};

}  // namespace

Instr PassedThrough(Instr conditional, int branch, int result) {
  const Instr root = conditional.callee(branch).root();
  if (!conditional.shape().is_tuple())
    return OuterValue(conditional, branch, root);
  if (root.is(Opcode::kTuple))
    return OuterValue(conditional, branch, root.operand(result));
  const Instr whole = OuterValue(conditional, branch, root);
  return whole && whole.is(Opcode::kTuple) ? whole.operand(result) : Instr();
}

void RewriteAsLoops(Editor& editor, Instr conditional,
                    const BranchLoopPlan& plan) {
  // The odds are of branches, and would otherwise be handed on to the new ops.
  editor.SetAttributes(
      conditional,
      Attributes(conditional.attributes()).EraseFrontend(kBranchOddsAttribute));
  LoopRewriter(editor, conditional, plan).Run();
}

}  // namespace hoist
