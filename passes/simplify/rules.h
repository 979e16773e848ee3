// The simplifier's rules, by subject. Each function is defined in the file of
// its name, where each rule states its reason.

#ifndef HOIST_PASSES_SIMPLIFY_RULES_H_
#define HOIST_PASSES_SIMPLIFY_RULES_H_

#include <cstdint>

#include "hoist/passes/rewrite/rule.h"

namespace hoist {

void AddTupleRules(RuleSet& rules);
void AddCallRules(RuleSet& rules);
void AddConstantFoldingRules(RuleSet& rules);

// Chains of slices, transposes, broadcasts and unit reshapes.
void AddComposeSlicesRules(RuleSet& rules);

// Together with the views above, these make `algsimp`.
void AddArithmeticRules(RuleSet& rules);
void AddFastMathRules(RuleSet& rules);
void AddLogicRules(RuleSet& rules);
void AddConvertRules(RuleSet& rules);
void AddBroadcastRules(RuleSet& rules);
void AddMovementRules(RuleSet& rules);
void AddReductionRules(RuleSet& rules);

void AddConditionalRules(RuleSet& rules);
// Scalar constants move into the branches that read them.
void AddBranchConstantRules(RuleSet& rules);
// Branches that compute at most `max_elements` in all become selects.
void AddConditionalToSelectRules(RuleSet& rules, int64_t max_elements);

}  // namespace hoist

#endif  // HOIST_PASSES_SIMPLIFY_RULES_H_
