// How two values, or two runs, differ.

#ifndef HOIST_HLO_EVALUATOR_DIFFERENCE_H_
#define HOIST_HLO_EVALUATOR_DIFFERENCE_H_

#include <optional>
#include <string>

#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"

namespace hoist {

struct Strictness {
  // Otherwise floats agree bit for bit, except that any NaN equals any other.
  bool within_rounding = false;
  // Accesses to shared variables are not compared, only what they end up with.
  bool final_state_only = false;
  // Within rounding, a float may be off by the square root of its type's
  // epsilon or of this one, whichever is more, times the array's largest
  // magnitude or 1.
  double epsilon = 0;
};

// The first difference, in words; nothing if there is none. Layouts and what
// lies beyond a dynamic size do not count.
std::optional<std::string> LiteralDifference(const Literal& expected,
                                             const Literal& actual,
                                             bool within_rounding = false);

// Compares results, variables and effects. `actual` must have the same effects,
// in any order that the tokens and control edges of `expected` allow. Within
// rounding, an infinity or NaN of `expected` may become anything.
std::optional<std::string> RunDifference(const RunResult& expected,
                                         const RunResult& actual,
                                         const Strictness& strictness = {});

// Whether nothing orders some write of a variable and another access to it, so
// that the outcome depends on the schedule.
bool HasRace(const RunResult& run);

}  // namespace hoist

#endif  // HOIST_HLO_EVALUATOR_DIFFERENCE_H_
