// Ways for the flip search to tell which of two modules is better.

#ifndef HOIST_PASSES_CONDITIONAL_SCORERS_H_
#define HOIST_PASSES_CONDITIONAL_SCORERS_H_

#include <array>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "hoist/cost_model/chip.h"
#include "hoist/hlo/module.h"

namespace hoist {

// Lower is better. Later figures only break ties.
using Score = std::array<double, 3>;

// An error loses that candidate only. Called from several threads at once.
using Scorer = std::function<absl::StatusOr<Score>(const Module&)>;

// The cost model's seconds, then seconds with fusion foreseen, then peak bytes.
// The chip must outlive the scorer.
Scorer TimeScorer(const Chip& chip);
// The same figures, with peak bytes first.
Scorer MemoryScorer(const Chip& chip);

// Writes the module as text, runs the shell command on the file as
// RunCommandOnFile does, and reads a number from the last line of its output.
Scorer CommandScorer(std::string command, double timeout_seconds);

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_SCORERS_H_
