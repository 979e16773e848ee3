// The registry rows of the passes over while loops.

#ifndef HOIST_PASSES_LOOP_LOOP_PASSES_H_
#define HOIST_PASSES_LOOP_LOOP_PASSES_H_

#include <vector>

#include "hoist/passes/pass.h"

namespace hoist {

std::vector<PassInfo> LoopPasses();

}  // namespace hoist

#endif  // HOIST_PASSES_LOOP_LOOP_PASSES_H_
