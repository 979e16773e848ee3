#include "hoist/tools/opt/stages.h"

#include "hoist/tools/stages/cost_stages.h"
#include "hoist/tools/stages/memory_stages.h"
#include "hoist/tools/stages/page_stages.h"
#include "hoist/tools/stages/value_stages.h"

namespace hoist {

std::vector<Stage> AllStages() {
  std::vector<Stage> stages = {
      {.name = "hlo", .summary = "The module. The default."}};
  for (const auto& group :
       {MemoryStages(), CostStages(), ValueStages(), PageStages()}) {
    stages.insert(stages.end(), group.begin(), group.end());
  }
  return stages;
}

}  // namespace hoist
