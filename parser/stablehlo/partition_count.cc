#include "hoist/parser/stablehlo/partition_count.h"

#include <algorithm>
#include <cstdint>

#include "hoist/hlo/module_config.h"
#include "hoist/hlo/sharding/mesh.h"

namespace hoist::stablehlo {
int64_t PartitionsOf(const Module& module) {
  int64_t count = module.config().num_partitions;
  for (const Mesh* mesh : module.config().meshes)
    count = std::max(count, mesh->device_count());
  for (uint32_t i = 0; count == 1 && i < module.instruction_limit(); ++i) {
    const Sharding sharding = module.Get(InstrId{i}).sharding();
    for (int64_t leaf = 0; sharding.splits() && leaf < sharding.leaf_count();
         ++leaf) {
      if (const MeshSharding* held = sharding.leaf(leaf).on_mesh())
        count = std::max(count, held->mesh->device_count());
    }
  }
  return count;
}

}  // namespace hoist::stablehlo
