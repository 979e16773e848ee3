#include "hoist/passes/lazy/conditional_to_loop.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hoist/cost_model/branch_odds.h"
#include "hoist/cost_model/cost_model.h"
#include "hoist/cost_model/fused_time.h"
#include "hoist/hlo/analysis/effects.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/passes/control_flow/conditional_edits.h"
#include "hoist/passes/lazy/branch_loops.h"
#include "hoist/passes/lazy/exclusive_work.h"
#include "hoist/passes/lazy/ownership.h"
#include "hoist/passes/lazy/visit.h"

namespace hoist {
namespace {

bool HasPlainResults(Instr conditional) {
  const Shape shape = conditional.shape();
  if (conditional.sharding() || conditional.has_control_edges() ||
      !shape.is_static() || shape.depth() > 1)
    return false;
  const FrontendAttributes& attributes = conditional.attributes().frontend();
  if (attributes.size() >
      (conditional.attributes().frontend(kBranchOddsAttribute) ? 1 : 0))
    return false;
  for (int b = 0; b < conditional.callee_count(); ++b) {
    const Computation branch = conditional.callee(b);
    if (branch.root().sharding() ||
        (shape.is_tuple() && !branch.root().is(Opcode::kTuple) &&
         !branch.root().is(Opcode::kParameter)))
      return false;
  }
  const std::vector<Shape> leaves = shape.Leaves();
  return std::all_of(leaves.begin(), leaves.end(),
                     [](Shape leaf) { return leaf.is_array(); });
}

// Where a branch is passed some tuple whole, such as a loop's state, passes it
// a `tuple` of the elements instead, so that each has an instruction to name
// it.
void SpellOutOperands(Editor& editor, Instr conditional) {
  absl::flat_hash_map<Instr, Instr> spelled;
  for (int slot = 1; slot < conditional.operand_count(); ++slot) {
    const Instr whole = conditional.operand(slot);
    if (!whole.shape().is_tuple() || whole.is(Opcode::kTuple)) continue;
    Instr& tuple = spelled[whole];
    if (!tuple) {
      Builder build(editor, conditional.parent());
      std::vector<Instr> elements(whole.shape().tuple_size());
      for (const Instr reader : whole.users()) {
        // One that waits for another instruction could close a cycle.
        if (reader.is(Opcode::kGetTupleElement) && !reader.has_control_edges())
          elements[reader.tuple_index()] = reader;
      }
      for (int i = 0; i < elements.size(); ++i) {
        if (!elements[i]) elements[i] = build.GetTupleElement(whole, i);
      }
      tuple = build.Tuple(elements);
    }
    editor.SetOperand(conditional, slot, tuple);
  }
}

// Undoes that, removing whatever was added from `first_added` on.
void RestoreOperands(Editor& editor, Instr conditional,
                     const std::vector<Instr>& operands, uint32_t first_added) {
  editor.SetOperands(conditional, operands);
  for (uint32_t index = editor.module().instruction_limit();
       index > first_added; --index) {
    editor.Remove(editor.module().Get(InstrId{index - 1}));
  }
}

// `value` and what it is computed from. None if that is too much to look at.
absl::flat_hash_set<Instr> AncestorsOf(Instr value) {
  constexpr size_t kBudget = 512;
  absl::flat_hash_set<Instr> seen = {value};
  std::vector<Instr> queue = {value};
  for (size_t i = 0; i < queue.size(); ++i) {
    if (seen.size() + queue[i].operand_count() > kBudget) return {};
    for (const Instr operand : queue[i].operands()) {
      if (seen.insert(operand).second) queue.push_back(operand);
    }
  }
  return seen;
}

class Planner {
 public:
  Planner(Module& module, const Target& target)
      : effects_(module),
        costs_(module, target.chip),
        ownership_(module),
        target_(target),
        positions_(module) {}

  void Enter(const std::vector<Instr>& order) {
    for (size_t i = 0; i < order.size(); ++i) positions_[order[i]] = i;
  }

  // Fills in the plan, and says whether it is worth carrying out.
  bool Plan(Instr conditional, BranchLoopPlan& plan) {
    const int branches = conditional.callee_count();
    const std::vector<Shape> shapes = conditional.shape().Leaves();
    const std::vector<double> odds = BranchOdds(conditional);
    absl::flat_hash_set<Instr> taken;
    double gain = 0;
    double filled = 0;
    plan.homes.resize(shapes.size());
    for (int result = 0; result < shapes.size(); ++result) {
      const double copy =
          costs_.MemorySeconds(2 * costs_.BytesOf(shapes[result]));
      Instr& home = plan.homes[result];
      double kept = 0;
      for (int b = 0; b < branches; ++b) {
        const Instr passed = PassedThrough(conditional, b, result);
        if (!home && passed && passed.shape() == shapes[result] &&
            taken.insert(passed).second)
          home = passed;
        if (home && passed == home) kept += odds[b];
      }
      if (!home) {
        filled += copy / 2;
      } else {
        // What cannot be overwritten is copied first, whichever branch runs.
        gain += DiesAt(home, conditional) ? kept * copy : (kept - 1) * copy;
      }
    }
    if (gain <= 0 || NeedsMoreMemory(conditional, plan)) return false;

    // One branch may run in advance instead of in a loop, if it does next to
    // nothing.
    for (int b = 0; b < branches && plan.eager_branch < 0; ++b) {
      if (IsNearlyIdle(conditional, b, plan)) plan.eager_branch = b;
    }
    const int loops = branches - (plan.eager_branch < 0 ? 0 : 1);
    plan.guard_bodies = target_.hoists_from_loops;
    // A loop asks its condition once more than a conditional does.
    return gain > filled + (1.5 * loops - 1) * target_.branch_seconds;
  }

 private:
  // XLA overwrites a value in place only if the new one is computed from all
  // that read the old. Otherwise it takes a spare buffer, unless the write can
  // wait for a second loop. Returns the bytes of spares that the conditional
  // did not need: it did for state, but it read a temporary there and wrote
  // elsewhere for free.
  double PlanLateResults(Instr conditional, int branch,
                         const absl::flat_hash_map<Instr, int>& result_at,
                         BranchLoopPlan& plan) {
    const Computation body = conditional.callee(branch);
    if (!conditional.shape().is_tuple() || !body.root().is(Opcode::kTuple))
      return 0;
    const auto home_read_by = [&](Instr inner) {
      const auto found = result_at.find(OuterValue(conditional, branch, inner));
      return found == result_at.end() ? -1 : found->second;
    };
    double spare = 0;
    std::vector<int>& late = plan.late_results[branch];
    for (const Instr old : body.parameter(0).users()) {
      const int result = home_read_by(old);
      if (result < 0 ||
          PassedThrough(conditional, branch, result) == plan.homes[result])
        continue;
      const absl::flat_hash_set<Instr> sources =
          AncestorsOf(body.root().operand(result));
      const std::vector<Instr> readers = old.users();
      if (std::all_of(readers.begin(), readers.end(),
                      [&](Instr reader) { return sources.contains(reader); }))
        continue;
      const bool can_wait =
          !sources.empty() && effects_.IsPure(body) &&
          std::all_of(sources.begin(), sources.end(), IsCheapToCopy);
      if (can_wait && costs_.MemorySeconds(costs_.BytesOf(old.shape())) >
                          target_.branch_seconds / 16) {
        late.push_back(result);
      } else if (!ownership_.IsState(plan.homes[result])) {
        spare += costs_.BytesOf(old.shape());
      }
    }
    std::sort(late.begin(), late.end());
    late.erase(std::unique(late.begin(), late.end()), late.end());
    return spare;
  }

  bool NeedsMoreMemory(Instr conditional, BranchLoopPlan& plan) {
    constexpr double kNegligible = 0.01;
    absl::flat_hash_map<Instr, int> result_at;
    double all = 0;
    for (int result = 0; result < plan.homes.size(); ++result) {
      if (!plan.homes[result]) continue;
      all += costs_.BytesOf(plan.homes[result].shape());
      result_at[plan.homes[result]] = result;
    }
    double spare = 0;
    plan.late_results.resize(conditional.callee_count());
    for (int b = 0; b < conditional.callee_count(); ++b)
      spare += PlanLateResults(conditional, b, result_at, plan);
    return spare > kNegligible * all;
  }

  // Whether XLA can let the conditional's result take this value's place.
  bool DiesAt(Instr value, Instr conditional) {
    constexpr int kManyUses = 256;
    if (!ownership_.Owns(value) || value.is_root() ||
        value.use_count() > kManyUses)
      return false;
    const std::vector<Instr> users = value.users();
    return std::all_of(users.begin(), users.end(), [&](Instr user) {
      if (user == conditional ||
          (user.is(Opcode::kTuple) && user.sole_user() == conditional &&
           !user.is_root()))
        return true;
      return !user.is_root() && positions_[user] < positions_[conditional];
    });
  }

  bool IsNearlyIdle(Instr conditional, int branch, const BranchLoopPlan& plan) {
    const Computation body = conditional.callee(branch);
    if (!effects_.IsPure(body)) return false;
    double seconds = 0;
    for (const Instr instr : body.instructions()) {
      // Whatever it is given, it must end, and soon.
      if (instr.callee_count() > 0 || instr.is(Opcode::kCustomCall) ||
          instr.has_control_edges())
        return false;
      seconds += FusedSeconds(costs_, instr);
    }
    for (int result = 0; result < plan.homes.size(); ++result) {
      const Instr home = plan.homes[result];
      if (home && PassedThrough(conditional, branch, result) != home)
        seconds += costs_.MemorySeconds(2 * costs_.BytesOf(home.shape()));
    }
    return seconds <= target_.branch_seconds / 2;
  }

  Effects effects_;
  CostModel costs_;
  Ownership ownership_;
  const Target& target_;
  InstrMap<size_t> positions_;
};

}  // namespace

bool ConditionalsToLoops(Module& module, const Target& target,
                         const PassContext& context) {
  Editor editor(module);
  Planner planner(module, target);
  return VisitFromEntry(
      module, Opcode::kConditional,
      [&](Computation /*computation*/, const std::vector<Instr>& order) {
        planner.Enter(order);
        bool changed = false;
        for (const Instr instr : order) {
          if (!instr.is(Opcode::kConditional) || instr.callee_count() < 2 ||
              !WhyNotEditable(instr).empty() || !HasPlainResults(instr))
            continue;
          BranchLoopPlan plan;
          const std::vector<Instr> operands = instr.operands().ToVector();
          const uint32_t first_added = module.instruction_limit();
          SpellOutOperands(editor, instr);
          if (!planner.Plan(instr, plan)) {
            RestoreOperands(editor, instr, operands, first_added);
            continue;
          }
          context.Remark(instr,
                         "became a loop of zero or one trip, so that unchanged "
                         "state is not copied");
          context.Count("moves");
          RewriteAsLoops(editor, instr, plan);
          changed = true;
        }
        return changed;
      });
}

}  // namespace hoist
