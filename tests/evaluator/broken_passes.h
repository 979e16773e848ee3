// Passes that are wrong on purpose, to show that the checks can fail. Each
// leaves a module that the verifier accepts.

#ifndef HOIST_TESTS_EVALUATOR_BROKEN_PASSES_H_
#define HOIST_TESTS_EVALUATOR_BROKEN_PASSES_H_

#include <vector>

#include "hoist/passes/pass.h"

namespace hoist {

// "swap-operands", "drop-effect" and "wrong-branch".
std::vector<PassInfo> BrokenPasses();

}  // namespace hoist

#endif  // HOIST_TESTS_EVALUATOR_BROKEN_PASSES_H_
