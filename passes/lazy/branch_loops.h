// Internal: rewrites a conditional as one loop for each branch, which runs once
// if that branch is chosen and otherwise not at all.

#ifndef HOIST_PASSES_LAZY_BRANCH_LOOPS_H_
#define HOIST_PASSES_LAZY_BRANCH_LOOPS_H_

#include <vector>

#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"

namespace hoist {

struct BranchLoopPlan {
  // For each result, the distinct outer value that it starts as, so that a
  // branch which passes that value through has nothing to do. None: zeros.
  std::vector<Instr> homes;
  // For each branch, results that a second loop writes once the first is done
  // reading their old values. They are constants, and the branch is pure.
  std::vector<std::vector<int>> late_results;
  // A pure branch that runs first, chosen or not, and needs no loop; or -1.
  int eager_branch = -1;
  // Puts an opt-barrier on each body's state, to keep its work inside.
  bool guard_bodies = false;
};

// The outer value that a branch returns unchanged as this result, if any. The
// conditional's result is an array or a tuple of arrays.
Instr PassedThrough(Instr conditional, int branch, int result);

void RewriteAsLoops(Editor& editor, Instr conditional,
                    const BranchLoopPlan& plan);

}  // namespace hoist

#endif  // HOIST_PASSES_LAZY_BRANCH_LOOPS_H_
