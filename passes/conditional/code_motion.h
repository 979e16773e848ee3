// Conditional code motion: moves instructions across the boundaries of
// conditionals. docs/conditional-code-motion.md describes the moves.

#ifndef HOIST_PASSES_CONDITIONAL_CODE_MOTION_H_
#define HOIST_PASSES_CONDITIONAL_CODE_MOTION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/policy.h"
#include "hoist/passes/conditional/search_config.h"

namespace hoist {

struct CodeMotionOptions {
  // Whether instructions that differ only in layout count as different.
  bool layout_sensitive = true;
  // Under the default policy: where nothing else moves, hoist the converts that
  // end every branch.
  bool pursue_full = true;
  // The conditionals that it lists do not follow the policy.
  SearchConfig search_config;
  // By default, MakeXlaPolicy.
  PolicyFactory policy;
  // Whether to fill in ConditionalReport::explanation.
  bool explain = false;
};

struct ConditionalReport {
  Instr conditional;  // It may have been removed since.
  int index = -1;     // In a search config; -1 if it is not eligible.
  int64_t moves = 0;  // Instructions that moved.
  std::string summary;
  std::string explanation;  // Whole lines.
  // The ops that the summary counts, and what the policy made of them.
  std::string details;
};

struct CodeMotionResult {
  bool changed = false;  // By a move, or by the CSE and DCE that run first.
  bool moved = false;
  std::vector<ConditionalReport> conditionals;  // In post order.
};

// Leaves alone a module that has no conditional, or is scheduled and fused.
CodeMotionResult MoveConditionalCode(Module& module,
                                     const CodeMotionOptions& options = {});

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_CODE_MOTION_H_
