#include "hoist/tools/stages/page/page_stages.h"

namespace hoist {

std::vector<Stage> PageStages() { return {}; }

}  // namespace hoist
