#include "hoist/tools/stages/memory/memory_stages.h"

namespace hoist {

std::vector<Stage> MemoryStages() { return {}; }

std::string SerializePlan(Job& /*job*/) { return ""; }

}  // namespace hoist
