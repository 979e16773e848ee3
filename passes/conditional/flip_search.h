// Searches the flip configs of a module for the one that scores best, trying
// each on a snapshot. The outcome does not depend on the number of threads.

#ifndef HOIST_PASSES_CONDITIONAL_FLIP_SEARCH_H_
#define HOIST_PASSES_CONDITIONAL_FLIP_SEARCH_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/status/status.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/code_motion.h"
#include "hoist/passes/conditional/scorers.h"
#include "hoist/passes/conditional/search_config.h"

namespace hoist {

struct FlipSearchOptions {
  // The most candidates to score. The policy's own choice and moving nothing
  // are scored whatever the budget, and so is a given search config.
  int64_t budget = 256;
  Scorer scorer;  // By default, TimeScorer(DefaultChip()).
  int threads = 1;
  // Called on the caller's thread, with the candidates scored so far.
  std::function<void(int64_t done, int64_t total)> progress;
};

struct FlipSearchResult {
  CodeMotionResult motion;
  // As CodeMotionOptions::search_config, it gives the same module again.
  SearchConfig config;
  // Each is absent if the scorer failed on it.
  std::optional<Score> best, by_policy, unmoved;
  int64_t candidates = 0;
  // Whether the budget sufficed to try every config.
  bool exhaustive = true;
  int64_t failures = 0;
  absl::Status first_failure;
};

// Leaves the module as the best candidate has it; on a tie, or if the scorer
// fails on all, as the policy has it.
FlipSearchResult SearchFlips(Module& module, const CodeMotionOptions& options,
                             const FlipSearchOptions& search = {});

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_FLIP_SEARCH_H_
