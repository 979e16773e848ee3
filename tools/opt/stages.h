// Internal: every --stage.

#ifndef HOIST_TOOLS_OPT_STAGES_H_
#define HOIST_TOOLS_OPT_STAGES_H_

#include <vector>

#include "hoist/tools/job/job.h"

namespace hoist {

// The first, `hlo`, has no function: the module is written by module_output.h.
std::vector<Stage> AllStages();

}  // namespace hoist

#endif  // HOIST_TOOLS_OPT_STAGES_H_
