// Where an instruction runs, as its frontend attributes say: on the chip, or on
// the host that drives it.

#ifndef HOIST_HLO_ANALYSIS_PLACEMENT_H_
#define HOIST_HLO_ANALYSIS_PLACEMENT_H_

#include <vector>

#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"

namespace hoist {

inline constexpr absl::string_view kComputeTypeAttribute = "_xla_compute_type";

// Marked _xla_compute_type="host" or _xla_outside_compilation.
bool RunsOnHost(Instr instr);

// A call marked _xla_compute_type="dense": one launch of the chip.
bool IsClusterCall(Instr instr);

// The entry, and what only its calls, loops and conditionals run on the chip:
// not reducers, fusion bodies or the host's work. Callers come first.
std::vector<Computation> ChipComputations(const Module& module);

// Whether shapes are still global, with shardings that say how to cut them. A
// partitioned module keeps the shardings of its parameters, whose shapes are
// then one device's already, so shardings alone do not tell. Linear time.
bool AwaitsPartitioning(const Module& module);

// A custom call that only labels its operand, with a sharding or a placement,
// and that XLA removes before it emits code.
bool IsAnnotation(Instr instr);

}  // namespace hoist

#endif  // HOIST_HLO_ANALYSIS_PLACEMENT_H_
