#include "hoist/hlo/analysis/placement.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/sharding.h"

namespace hoist {
namespace {

// The partitioner removes these.
bool IsShardingAnnotation(Instr instr) {
  if (!instr.is(Opcode::kCustomCall)) return false;
  const absl::string_view target =
      instr.attributes().text(Attr::kCustomCallTarget);
  return target == "Sharding" || target == "SPMDFullToShardShape" ||
         target == "SPMDShardToFullShape" ||
         absl::StartsWith(target, "xla.sdy.");
}

bool CutsItsValue(Sharding sharding) {
  if (!sharding) return false;
  if (sharding.is_tuple()) {
    return std::any_of(sharding.spec().leaves.begin(),
                       sharding.spec().leaves.end(), CutsItsValue);
  }
  return sharding.kind() == ShardingKind::kTiled ||
         sharding.kind() == ShardingKind::kNamed;
}

// Outside the regions that annotations mark, only the partitioner makes these.
bool IsPartitionersWork(Instr instr) {
  return instr.is(Opcode::kPartitionId) ||
         (HasTrait(instr.opcode(), kCollective) &&
          instr.attributes().has(Attr::kChannelId));
}

}  // namespace

bool RunsOnHost(Instr instr) {
  const Attributes& attributes = instr.attributes();
  return !attributes.frontend().empty() &&
         (attributes.frontend(kComputeTypeAttribute) == "host" ||
          attributes.frontend("_xla_outside_compilation").has_value());
}

bool IsClusterCall(Instr instr) {
  return instr.is(Opcode::kCall) &&
         instr.attributes().frontend(kComputeTypeAttribute) == "dense";
}

bool AwaitsPartitioning(const Module& module) {
  bool sharded = false;
  bool annotated = false;
  bool partitioned = false;
  for (uint32_t i = 0; i < module.instruction_limit(); ++i) {
    const Instr instr = module.Get(InstrId{i});
    if (instr.removed()) continue;
    sharded = sharded || CutsItsValue(instr.sharding());
    annotated = annotated || IsShardingAnnotation(instr);
    partitioned = partitioned || IsPartitionersWork(instr);
  }
  // XLA states the number of partitions once it has made them, and a module
  // that it has also scheduled is past the partitioner even if nothing is sent.
  partitioned = partitioned ||
                (module.is_scheduled() && module.config().num_partitions > 1);
  return sharded && (annotated || !partitioned);
}

bool IsAnnotation(Instr instr) {
  if (!instr.is(Opcode::kCustomCall)) return false;
  const absl::string_view target =
      instr.attributes().text(Attr::kCustomCallTarget);
  return IsShardingAnnotation(instr) || target == "annotate_device_placement" ||
         target == "LayoutConstraint" || target == "AssumeGatherIndicesInBound";
}

}  // namespace hoist
