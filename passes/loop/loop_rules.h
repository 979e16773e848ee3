// The rewrite rules for while loops.

#ifndef HOIST_PASSES_LOOP_LOOP_RULES_H_
#define HOIST_PASSES_LOOP_LOOP_RULES_H_

#include <cstdint>

#include "hoist/passes/rewrite/rule.h"

namespace hoist {

// Loops of zero or one trip, and what the counter's range decides.
void AddTripCountRules(RuleSet& rules);
// Dead, invariant, repeated and nested state.
void AddLoopStateRules(RuleSet& rules);
// The last of those alone.
void AddNestedStateRules(RuleSet& rules);
// Constants that the state only carries move into the body and the condition.
void AddConstantSinkingRules(RuleSet& rules);
// What each trip computes alike moves before the loop, as long as the state
// grows by no more than its own size and `max_bytes`.
void AddInvariantMotionRules(RuleSet& rules, int64_t max_bytes);

}  // namespace hoist

#endif  // HOIST_PASSES_LOOP_LOOP_RULES_H_
