#include "hoist/passes/optimize/optimize.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/cost_model/target.h"
#include "hoist/passes/estimate/estimate.h"
#include "hoist/passes/lazy/target_option.h"
#include "hoist/passes/pipeline.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

struct Step {
  absl::string_view passes;
  // It works around XLA's copies, and no other step sees into what it makes.
  bool is_last_for_xla = false;
};

// `simplify` follows each step that changes something. The order is what keeps
// them from undoing each other.
// clang-format off
constexpr Step kSteps[] = {
    {"forward-branch-results"},
    // Conditionals are made before work moves into them,
    {"select-to-conditional,sink-into-branches"},
    // and only those that are still cheap then become selects.
    {"conditional-to-select"},
    {"conditional-code-motion{policy=cost}"},
    {"conditional-to-loop", /*is_last_for_xla=*/true},
};
// clang-format on

// Estimates of so small a module differ mostly by alignment.
constexpr int64_t kBytesAlwaysAllowed = 64 << 10;

struct Bound {
  Target target;
  double most_bytes = 0;
};

class Optimizer {
 public:
  explicit Optimizer(const PassContext& context)
      : context_(context),
        target_(TargetOf(context)),
        environment_(context.environment()) {
    environment_.chip = target_.chip;
  }

  absl::StatusOr<bool> Run(Module& module) {
    HOIST_ASSIGN_OR_RETURN(bool changed, RunPasses(module, "simplify"));
    HOIST_ASSIGN_OR_RETURN(const bool by_steps, RunSteps(module));
    changed = changed || by_steps;
    if (changed)
      HOIST_RETURN_IF_ERROR(
          RunPasses(module, "shield-root-shardings").status());
    return changed;
  }

 private:
  // One step may take memory that the next gives back, so each answers for
  // itself only if all together take too much.
  absl::StatusOr<bool> RunSteps(Module& module) {
    const Module start = module;
    HOIST_ASSIGN_OR_RETURN(const bool changed, RunRounds(module));
    if (!changed) return false;
    AddBound(start, target_);
    // The estimate for a GPU can be too high around a conditional, which would
    // hide what a rewrite adds. Our own plan is a second opinion.
    if (target_.follows_xla_gpu)
      AddBound(start, Target::Of(&TypicalChip(ChipKind::kCpu)));
    if (Fits(module)) return true;
    module = start;
    one_by_one_ = true;
    return RunRounds(module);
  }

  absl::StatusOr<bool> RunRounds(Module& module) {
    bool changed = false;
    const int64_t most_rounds = context_.options().integer("rounds");
    for (int round = 0, changes = 1; changes > 0 && round < most_rounds;
         ++round) {
      changes = 0;
      for (const Step& step : kSteps) {
        if (step.is_last_for_xla) continue;
        HOIST_ASSIGN_OR_RETURN(const bool by_step, RunStep(module, step));
        changes += by_step ? 1 : 0;
      }
      changed = changed || changes > 0;
    }
    for (const Step& step : kSteps) {
      if (!step.is_last_for_xla || !context_.options().flag("for-xla"))
        continue;
      HOIST_ASSIGN_OR_RETURN(const bool by_step, RunStep(module, step));
      changed = changed || by_step;
    }
    return changed;
  }

  absl::StatusOr<bool> RunStep(Module& module, const Step& step) {
    if (absl::c_linear_search(declined_, &step)) return false;
    std::optional<Module> before;
    if (one_by_one_) before = module;
    HOIST_ASSIGN_OR_RETURN(const bool changed, RunPasses(module, step.passes));
    if (!changed) return false;
    HOIST_RETURN_IF_ERROR(RunPasses(module, "simplify").status());
    if (!before || Fits(module)) return true;
    module = *std::move(before);
    declined_.push_back(&step);
    context_.Remark(module.entry().root(),
                    absl::StrCat("declined ", step.passes,
                                 ", which would need more memory"));
    return false;
  }

  // Each pass takes those of our options that it has too.
  absl::StatusOr<bool> RunPasses(Module& module,
                                 absl::string_view passes) const {
    HOIST_ASSIGN_OR_RETURN(Pipeline pipeline,
                           Pipeline::Parse(passes, context_.registry()));
    for (const absl::string_view option : {"fast-math", "for-xla"})
      pipeline.SetOption(option, context_.options().text(option));
    pipeline.SetOption("max-elements",
                       absl::StrCat(target_.elements_per_branch));
    return pipeline.Run(module, environment_);
  }

  // None for a module that no back end could plan.
  void AddBound(const Module& start, const Target& target) {
    const absl::StatusOr<Estimate> estimate = EstimateOn(start, target);
    if (!estimate.ok()) return;
    const auto bytes = static_cast<double>(estimate->total_bytes());
    const double allowed = bytes * context_.options().real("memory-growth");
    bounds_.push_back(
        {target, bytes + std::max<double>(allowed, kBytesAlwaysAllowed)});
  }

  bool Fits(const Module& module) const {
    return absl::c_all_of(bounds_, [&](const Bound& bound) {
      const absl::StatusOr<Estimate> estimate =
          EstimateOn(module, bound.target);
      return estimate.ok() &&
             static_cast<double>(estimate->total_bytes()) <= bound.most_bytes;
    });
  }

  const PassContext& context_;
  const Target target_;
  PassEnvironment environment_;
  std::vector<Bound> bounds_;
  bool one_by_one_ = false;
  std::vector<const Step*> declined_;
};

}  // namespace

std::vector<PassInfo> OptimizePasses() {
  return {
      {.name = "optimize",
       .summary = "The pipeline for a module that XLA will go on to compile: "
                  "`simplify`, then every rewrite of conditionals that the "
                  "cost model finds to pay.",
       .run =
           [](Module& module, PassContext& context) {
             return Optimizer(context).Run(module);
           },
       .options = {TargetOption(),
                   {.name = "fast-math",
                    .default_value = "false",
                    .summary = "As for `simplify`."},
                   {.name = "memory-growth",
                    .type = OptionInfo::kReal,
                    .default_value = "0.01",
                    .summary = "The share by which rewrites may raise the "
                               "estimate of the total memory."},
                   {.name = "rounds",
                    .type = OptionInfo::kInt,
                    .default_value = "4",
                    .summary = "How often the steps may repeat: one's moves "
                               "can open the way for an earlier one's."},
                   {.name = "for-xla",
                    .default_value = "true",
                    .summary = "Work around XLA's copies, and leave alone what "
                               "its fusion would undo or round differently. "
                               "Hoist's own back end turns this off."}},
       .rounds_under = "fast-math",
       .is_pipeline = true}};
}

}  // namespace hoist
