#include "hoist/passes/loop/loop_passes.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/loop/loop_rules.h"
#include "hoist/passes/pass.h"
#include "hoist/passes/rewrite/rewriter.h"
#include "hoist/passes/rewrite/rule.h"

namespace hoist {
namespace {

// The share of a memory limit that one loop's state may gain.
constexpr int64_t kLimitDivisor = 64;

void AddLoopSimplifierRules(RuleSet& rules) {
  AddTripCountRules(rules);
  AddLoopStateRules(rules);
}

absl::StatusOr<bool> RunInvariantMotion(Module& module, PassContext& context) {
  int64_t max_bytes = context.options().integer("max-bytes");
  if (const int64_t limit = context.environment().memory_limit; limit > 0) {
    max_bytes = std::min(max_bytes, limit / kLimitDivisor);
  }
  RuleSet rules;
  AddInvariantMotionRules(rules, max_bytes);
  return RewriteAsPass(module, context, rules);
}

}  // namespace

std::vector<PassInfo> LoopPasses() {
  return {
      {.name = "simplify-while-loops",
       .summary = "Removes loops of zero or one trip, drops dead, invariant "
                  "and repeated state, and folds what the counter's range "
                  "decides.",
       .run = PassOfRules(AddLoopSimplifierRules)},
      {.name = "while-loop-constant-sinking",
       .summary = "Moves constants that a loop only carries into its body and "
                  "condition.",
       .run = PassOfRules(AddConstantSinkingRules)},
      {.name = "while-loop-invariant-code-motion",
       .summary = "Computes before a loop what every trip computes alike, "
                  "unless the result is larger than its inputs.",
       .run = RunInvariantMotion,
       .options = {{.name = "max-bytes",
                    .type = OptionInfo::kBytes,
                    .default_value = "256MiB",
                    .summary = "The most that one loop's state may grow."}}},
  };
}

}  // namespace hoist
