#include "hoist/tools/stages/cost/cost_stages.h"

namespace hoist {

std::vector<Stage> CostStages() { return {}; }

}  // namespace hoist
