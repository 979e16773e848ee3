#include "hoist/passes/finish/finish_passes.h"

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/cost_model/target.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/finish/bitcasts.h"
#include "hoist/passes/finish/fusion.h"
#include "hoist/passes/finish/layout_assignment.h"
#include "hoist/passes/pass.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

Target TargetOf(const PassContext& context) {
  return Target::Of(context.environment().chip);
}

absl::StatusOr<bool> RunLayoutAssignment(Module& module, PassContext& context) {
  const Target target = TargetOf(context);
  const bool dense = !target.tiles && target.follows_xla_gpu;
  const bool keep = context.options().flag("keep") || !(target.tiles || dense);
  HOIST_ASSIGN_OR_RETURN(const LayoutOutcome outcome,
                         AssignLayouts(module, {.keep = keep, .dense = dense}));
  context.Count("layout copies", outcome.copies_added);
  return outcome.changed;
}

absl::StatusOr<bool> RunFusion(Module& module, PassContext& context) {
  const int64_t fusions = FuseInstructions(module, *TargetOf(context).chip);
  context.Count("fusions", fusions);
  return fusions > 0;
}

absl::StatusOr<bool> RunBitcasts(Module& module, PassContext& /*context*/) {
  return ReshapesToBitcasts(module);
}

absl::StatusOr<bool> RunBitcastSplitting(Module& module,
                                         PassContext& /*context*/) {
  return SplitShrinkingBitcasts(module);
}

}  // namespace

std::vector<PassInfo> FinishPasses() {
  return {
      {.name = "layout-assignment",
       .summary =
           "Gives arrays the TPU's tiles, in a dimension order that wastes "
           "little padding; on a GPU, row-major order. Orders that a custom "
           "call fixes, or that somebody chose for the entry signature, stay, "
           "with copies where two disagree.",
       .run = RunLayoutAssignment,
       .options = {{.name = "keep",
                    .type = OptionInfo::kBool,
                    .default_value = "false",
                    .summary = "Change no layout: only add the copies that the "
                               "present ones need."}}},
      {.name = "fusion",
       .summary =
           "Merges producers into their consumers as loop, input and "
           "output fusions. Only cheap work is duplicated, and only where "
           "the cost model says that it saves time.",
       .run = RunFusion},
      {.name = "reshapes-to-bitcasts",
       .summary =
           "Turns reshapes and transposes that move no byte into bitcasts. "
           "Run it only once layouts are final.",
       .run = RunBitcasts},
      {.name = "split-shrinking-bitcasts",
       .summary = "Spells a bitcast to fewer bytes as a slice between two "
                  "bitcasts that keep their size.",
       .run = RunBitcastSplitting},
  };
}

}  // namespace hoist
