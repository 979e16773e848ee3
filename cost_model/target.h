// What the machine is: a chip's figures, and the habits of the compiler that
// XLA has for its kind. No pass decides by a chip's name or kind.

#ifndef HOIST_COST_MODEL_TARGET_H_
#define HOIST_COST_MODEL_TARGET_H_

#include <cstdint>

#include "hoist/cost_model/chip.h"

namespace hoist {

struct Target {
  // The chip must outlive it. Without one, DefaultChip().
  static Target Of(const Chip* chip);

  const Chip* chip = nullptr;  // Never null.
  // What it costs to decide at run time. A GPU asks its host.
  double branch_seconds = 0;
  // So many elements are computed in about the time of one decision.
  int64_t elements_per_branch = 0;
  // Whether XLA may hoist invariant work out of a loop, even one that never
  // runs.
  bool hoists_from_loops = false;
  // Whether an opt-barrier lasts until XLA has fused and scheduled.
  bool keeps_barriers = false;
  // Whether the compiler chooses dimension orders and pads them to tiles.
  bool tiles = false;
  // Whether an estimate copies the kernels and the order of XLA's GPU compiler.
  // Otherwise it makes the best that it can.
  bool follows_xla_gpu = false;
  // The share by which XLA's total may differ from an estimate, either way.
  // Only a GPU's has been measured.
  double memory_margin = 0.1;
};

// The built-in chip that stands for a kind.
const Chip& TypicalChip(ChipKind kind);

}  // namespace hoist

#endif  // HOIST_COST_MODEL_TARGET_H_
