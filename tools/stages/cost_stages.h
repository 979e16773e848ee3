// Internal: hlo-opt's cost stages.

#ifndef HOIST_TOOLS_STAGES_COST_STAGES_H_
#define HOIST_TOOLS_STAGES_COST_STAGES_H_

#include <vector>

#include "hoist/tools/job/job.h"

namespace hoist {

std::vector<Stage> CostStages();

}  // namespace hoist

#endif  // HOIST_TOOLS_STAGES_COST_STAGES_H_
