// Internal: hlo-opt's page stages.

#ifndef HOIST_TOOLS_STAGES_PAGE_STAGES_H_
#define HOIST_TOOLS_STAGES_PAGE_STAGES_H_

#include <vector>

#include "hoist/tools/job/job.h"

namespace hoist {

std::vector<Stage> PageStages();

}  // namespace hoist

#endif  // HOIST_TOOLS_STAGES_PAGE_STAGES_H_
