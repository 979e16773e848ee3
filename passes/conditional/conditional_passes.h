// The registry rows of this folder's passes.

#ifndef HOIST_PASSES_CONDITIONAL_CONDITIONAL_PASSES_H_
#define HOIST_PASSES_CONDITIONAL_CONDITIONAL_PASSES_H_

#include <vector>

#include "hoist/passes/pass.h"

namespace hoist {

std::vector<PassInfo> ConditionalPasses();

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_CONDITIONAL_PASSES_H_
