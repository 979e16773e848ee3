// Chooses layouts: on a TPU, tiled ones that waste little padding.

#ifndef HOIST_PASSES_FINISH_LAYOUT_ASSIGNMENT_H_
#define HOIST_PASSES_FINISH_LAYOUT_ASSIGNMENT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hoist/hlo/module.h"

namespace hoist {

struct LayoutOptions {
  // Choose nothing: only add the copies that the present layouts need.
  bool keep = false;
  // No tiles, and row-major order wherever there is a choice.
  bool dense = false;
};

struct LayoutOutcome {
  bool changed = false;
  int64_t copies_added = 0;
};

// Dimension orders that the entry signature, a custom call, a fusion or an
// async op fixes stay, as do layouts that have tiles or a memory space already.
// Copies go where two layouts disagree. What a host call computes moves to host
// memory. Flattens the call graph first, since each caller may want other
// layouts.
absl::StatusOr<LayoutOutcome> AssignLayouts(Module& module,
                                            const LayoutOptions& options = {});

}  // namespace hoist

#endif  // HOIST_PASSES_FINISH_LAYOUT_ASSIGNMENT_H_
