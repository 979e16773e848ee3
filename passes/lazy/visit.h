// Internal: the order in which the lazy passes take computations.

#ifndef HOIST_PASSES_LAZY_VISIT_H_
#define HOIST_PASSES_LAZY_VISIT_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "hoist/hlo/module.h"

namespace hoist {

// Visits the entry and then what its loops, conditionals and calls run on the
// chip, callers first, so that what a visit moves inwards can move further.
// Only computations that hold the opcode are visited, and none of a scheduled
// module, which is past these rewrites. Returns whether a visit returned true.
bool VisitFromEntry(
    const Module& module, Opcode opcode,
    absl::FunctionRef<bool(Computation, const std::vector<Instr>&)> visit);

}  // namespace hoist

#endif  // HOIST_PASSES_LAZY_VISIT_H_
