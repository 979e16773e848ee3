// The registry rows of memory planning.

#ifndef HOIST_PASSES_MEMORY_MEMORY_PASSES_H_
#define HOIST_PASSES_MEMORY_MEMORY_PASSES_H_

#include <vector>

#include "hoist/passes/pass.h"

namespace hoist {

std::vector<PassInfo> MemoryPasses();

}  // namespace hoist

#endif  // HOIST_PASSES_MEMORY_MEMORY_PASSES_H_
