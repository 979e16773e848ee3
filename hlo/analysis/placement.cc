#include "hoist/hlo/analysis/placement.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/module.h"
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

std::vector<Computation> ChipComputations(const Module& module) {
  ComputationMap<uint8_t> on_chip(module, 0);
  const auto calls_on_chip = [&](Instr caller) {
    return on_chip[caller.parent()] != 0 &&
           HasTrait(caller.opcode(), kControlFlow) && !RunsOnHost(caller) &&
           !caller.pinned();
  };
  std::vector<Computation> found;
  const std::vector<Computation> all = module.computations();
  for (auto it = all.rbegin(); it != all.rend(); ++it) {
    const std::vector<Instr> callers = it->callers();
    if (it->is_entry() ||
        (!callers.empty() &&
         std::all_of(callers.begin(), callers.end(), calls_on_chip))) {
      on_chip[*it] = 1;
      found.push_back(*it);
    }
  }
  return found;
}

bool AwaitsPartitioning(const Module& module) {
  bool sharded = false;
  bool annotated = false;
  // The partitioner renames the entry, which tells even if nothing is sent.
  bool partitioned = absl::StrContains(module.entry().name(), "_spmd");
  for (uint32_t i = 0; i < module.instruction_limit(); ++i) {
    const Instr instr = module.Get(InstrId{i});
    if (instr.removed()) continue;
    sharded = sharded || CutsItsValue(instr.sharding());
    annotated = annotated || IsShardingAnnotation(instr);
    partitioned = partitioned || IsPartitionersWork(instr);
  }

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
