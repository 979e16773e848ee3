#include "hoist/passes/lazy/lazy_passes.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "hoist/passes/control_flow/root_shardings.h"
#include "hoist/passes/lazy/conditional_to_loop.h"
#include "hoist/passes/lazy/forward_branch_results.h"
#include "hoist/passes/lazy/select_to_conditional.h"
#include "hoist/passes/lazy/sink_into_branches.h"
#include "hoist/passes/lazy/target.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

PassInfo ForTarget(const char* name, const char* summary,
                   bool (*run)(Module&, const Target&, const PassContext&)) {
  return {.name = name,
          .summary = summary,
          .run =
              [run](Module& module, PassContext& context) {
                return run(module, TargetOf(context), context);
              },
          .options = {TargetOption()}};
}

// Each step runs once, and `simplify` after it only if it changed something.
// The order is what keeps them from undoing each other: conditionals are made
// before work moves into them, and become selects or loops only after that.
absl::StatusOr<bool> Optimize(Module& module, PassContext& context) {
  const PassOptions& options = context.options();
  const std::string target =
      absl::StrCat("{target=", options.text("target"), "}");
  const std::string simplify =
      absl::StrCat("simplify{fast-math=", options.text("fast-math"), "}");
  const Chip* chip = TargetOf(context).chip;
  const std::string steps[] = {
      "forward-branch-results",
      absl::StrCat("select-to-conditional", target, ",sink-into-branches",
                   target),
      absl::StrCat("conditional-to-select{max-elements=",
                   TargetOf(context).elements_per_branch, "}"),
      absl::StrCat(
          "conditional-code-motion{policy=cost for-xla=",
          options.text("for-xla"),
          chip == context.environment().chip ? "" : " chip=" + chip->name, "}"),
      options.flag("for-xla") ? absl::StrCat("conditional-to-loop", target)
                              : "",
  };
  HOIST_ASSIGN_OR_RETURN(bool changed, context.Run(module, simplify));
  for (const std::string& step : steps) {
    HOIST_ASSIGN_OR_RETURN(const bool by_step, context.Run(module, step));
    if (by_step) HOIST_RETURN_IF_ERROR(context.Run(module, simplify).status());
    changed = changed || by_step;
  }
  if (changed)
    HOIST_RETURN_IF_ERROR(
        context.Run(module, "shield-root-shardings").status());
  return changed;
}

}  // namespace

std::vector<PassInfo> LazyPasses() {
  return {
      {.name = "optimize",
       .summary = "The pipeline for a module that XLA will go on to compile: "
                  "`simplify`, then every rewrite of conditionals that the "
                  "cost model finds to pay.",
       .run = Optimize,
       .options = {TargetOption(),
                   {.name = "fast-math",
                    .default_value = "false",
                    .summary = "As for `simplify`."},
                   {.name = "for-xla",
                    .default_value = "true",
                    .summary = "Work around XLA's copies, and leave alone what "
                               "its fusion would undo or round differently. "
                               "Hoist's own back end turns this off."}},
       .rounds_under = "fast-math",
       .is_pipeline = true},
      ForTarget("sink-into-branches",
                "Moves everything pure that only some branches of a "
                "conditional need into those branches, however large, unless "
                "that would keep much more memory alive.",
                SinkExclusiveWork),
      ForTarget("select-to-conditional",
                "Turns selects on one scalar into a conditional where a side "
                "is dear enough to be worth skipping. `sink-into-branches` "
                "then moves that side in.",
                SelectsToConditionals),
      ForTarget("conditional-to-loop",
                "Runs branches as loops of zero or one trip where that keeps "
                "XLA from copying the state that a branch passes through.",
                ConditionalsToLoops),
      {.name = "shield-root-shardings",
       .summary = "Puts an unsharded root over each root whose sharding is at "
                  "odds with its loop's or conditional's, which XLA refuses. "
                  "It belongs last.",
       .run =
           [](Module& module, PassContext& /*context*/) {
             return ShieldConflictingRoots(module);
           }},
      {.name = "forward-branch-results",
       .summary = "Where two conditionals share a selector, hands what a "
                  "branch of the first only passes through straight to that "
                  "branch of the second.",
       .run =
           [](Module& module, PassContext& /*context*/) {
             return ForwardBranchResults(module);
           }},
  };
}

}  // namespace hoist
