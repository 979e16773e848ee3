#include "hoist/tools/stages/value/value_stages.h"

namespace hoist {

std::vector<Stage> ValueStages() { return {}; }

}  // namespace hoist
