// Internal: hlo-opt's value stages.

#ifndef HOIST_TOOLS_STAGES_VALUE_STAGES_H_
#define HOIST_TOOLS_STAGES_VALUE_STAGES_H_

#include <vector>

#include "hoist/tools/job/job.h"

namespace hoist {

std::vector<Stage> ValueStages();

}  // namespace hoist

#endif  // HOIST_TOOLS_STAGES_VALUE_STAGES_H_
