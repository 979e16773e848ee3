// Internal: the ways in which hlo-reduce makes a module smaller. None keeps its
// values, and any may leave it invalid; the reducer verifies each candidate.

#ifndef HOIST_TOOLS_REDUCE_CUTS_H_
#define HOIST_TOOLS_REDUCE_CUTS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "hoist/hlo/module.h"

namespace hoist {

// Removes these instructions. What still reads one gets a new parameter in the
// entry computation and zeros elsewhere. Values of the entry that lose their
// last reader become results, so that no compiler drops them.
void DropInstructions(Module& module, absl::Span<const InstrId> ids);

// Makes each instruction's users read an operand of the same shape instead.
void BypassInstructions(Module& module, absl::Span<const InstrId> ids);

void MakeEntry(Module& module, ComputationId id);

// Turns a conditional into a call of one branch.
void TakeBranch(Module& module, InstrId conditional, int branch);

// Gives every dimension of one size another size.
void ResizeDimensions(Module& module, int64_t from, int64_t to);

enum class Annotation : uint8_t {
  kMetadata,
  kShardings,
  kFrontendAttributes,
  kBackendConfigs,
  kControlEdges,
  kAliasing,
  kSchedule,
  kLayouts,
};
void Strip(Module& module, Annotation what);

}  // namespace hoist

#endif  // HOIST_TOOLS_REDUCE_CUTS_H_
