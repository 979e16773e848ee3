// Internal: the passes that skip work which a run does not need.

#ifndef HOIST_PASSES_LAZY_LAZY_PASSES_H_
#define HOIST_PASSES_LAZY_LAZY_PASSES_H_

#include <vector>

#include "hoist/passes/pass.h"

namespace hoist {

std::vector<PassInfo> LazyPasses();

}  // namespace hoist

#endif  // HOIST_PASSES_LAZY_LAZY_PASSES_H_
