// What the marks in a module ask of propagation, in either notation.

#ifndef HOIST_PASSES_PARTITION_ANNOTATIONS_H_
#define HOIST_PASSES_PARTITION_ANNOTATIONS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "hoist/hlo/module.h"
#include "hoist/passes/partition/device_space.h"
#include "hoist/passes/partition/sharding_graph.h"

namespace hoist::partition {

// Gives the slot what a leaf's sharding says. It may be none, or wholly open.
void Seed(Slot& slot, Sharding sharding, const DeviceSpace& space);

// GSPMD lists a constraint's open dimensions apart from its sharding.
void OpenUnspecifiedDimensions(Slot& slot, Instr constraint);

// Whether the module is written for Shardy, and not for GSPMD.
bool UsesShardy(const Module& module);

// The sharding that holds for the instruction. Beside Shardy's marks on
// results, JAX leaves copies for GSPMD, on the root and on unused reshapes,
// which do not.
Sharding BindingShardingOf(Instr instr);

// The values with one key are split alike. Empty if it is in no group.
std::string GroupOf(Instr instr, int64_t leaf);

// Which ways shardings may pass a propagation barrier; both, for anything else.
struct Passage {
  bool forward = true;
  bool backward = true;
};
Passage PassageOf(Instr instr);

// For each parameter, or each leaf of the result, whether propagation may
// decide how it is split. Shardy always does, and GSPMD if the header lets it.
std::vector<bool> DecidableParameters(const Module& module);
std::vector<bool> DecidableResults(const Module& module);

}  // namespace hoist::partition

#endif  // HOIST_PASSES_PARTITION_ANNOTATIONS_H_
