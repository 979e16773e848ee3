// Applies rules to a module until none fits. It starts at the entry and goes
// into a computation when it meets a caller, so what is dead or about to be
// inlined costs nothing. Removing dead code and merging equal values happen on
// the same visit as the rules, so a whole pipeline takes one sweep.

#ifndef HOIST_PASSES_REWRITE_REWRITER_H_
#define HOIST_PASSES_REWRITE_REWRITER_H_

#include "hoist/hlo/module.h"
#include "hoist/passes/pass.h"
#include "hoist/passes/rewrite/rule.h"

namespace hoist {

struct RewriteOptions {
  bool fast_math = false;
  // Remove code that was dead to begin with. What a rule kills always goes.
  bool remove_dead = false;
  // Merge equal instructions and equal computations.
  bool merge_equal = false;
  // Among those computations are the callees of calls, loops and conditionals.
  bool share_bodies = true;
};

struct RewriteResult {
  bool changed = false;
  bool dropped_schedule = false;  // See schedule_policy.h.
};

RewriteResult Rewrite(Module& module, const RuleSet& rules,
                      const RewriteOptions& options = {});

// Rewrite, as the body of a pass: it warns of a dropped schedule.
bool RewriteAsPass(Module& module, const PassContext& context,
                   const RuleSet& rules, const RewriteOptions& options = {});

// The function of a pass that applies the rules that `add_rules` adds.
PassFunction PassOfRules(void (*add_rules)(RuleSet&),
                         RewriteOptions options = {});

}  // namespace hoist

#endif  // HOIST_PASSES_REWRITE_REWRITER_H_
