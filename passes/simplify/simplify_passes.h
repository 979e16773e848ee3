// The registry rows of the simplifier's passes.

#ifndef HOIST_PASSES_SIMPLIFY_SIMPLIFY_PASSES_H_
#define HOIST_PASSES_SIMPLIFY_SIMPLIFY_PASSES_H_

#include <vector>

#include "hoist/passes/pass.h"

namespace hoist {

std::vector<PassInfo> SimplifyPasses();

}  // namespace hoist

#endif  // HOIST_PASSES_SIMPLIFY_SIMPLIFY_PASSES_H_
