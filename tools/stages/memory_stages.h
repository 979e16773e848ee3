// Internal: hlo-opt's memory stages.

#ifndef HOIST_TOOLS_STAGES_MEMORY_STAGES_H_
#define HOIST_TOOLS_STAGES_MEMORY_STAGES_H_

#include <vector>

#include "hoist/tools/job/job.h"

namespace hoist {

std::vector<Stage> MemoryStages();

// job.plan, which must be set, as a serialized BufferAssignmentProto.
std::string SerializePlan(Job& job);

}  // namespace hoist

#endif  // HOIST_TOOLS_STAGES_MEMORY_STAGES_H_
