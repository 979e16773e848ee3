// The passes that move work off the chip: to the host, or to one replica.

#ifndef HOIST_PASSES_PLACEMENT_PLACEMENT_PASSES_H_
#define HOIST_PASSES_PLACEMENT_PLACEMENT_PASSES_H_

#include <vector>

#include "hoist/passes/pass.h"

namespace hoist {

std::vector<PassInfo> PlacementPasses();

}  // namespace hoist

#endif  // HOIST_PASSES_PLACEMENT_PLACEMENT_PASSES_H_
