// Internal: the edits of rematerialization.

#ifndef HOIST_PASSES_MEMORY_RECOMPUTE_EDITS_H_
#define HOIST_PASSES_MEMORY_RECOMPUTE_EDITS_H_

#include <cstdint>

#include "absl/types/span.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/memory/recompute_choice.h"

namespace hoist::memory {

// Moves each tuple, bitcast and barrier to just before what needs it. That
// changes no buffer's life, and makes a value's late users late in the order
// too.
void SinkViews(Module& module, Computation computation);

// What keeps XLA's compiler from undoing a recomputation.
enum class Guard : uint8_t {
  kNone,
  // The steps' inputs pass through an opt-barrier, so that XLA neither merges
  // the steps with their originals nor runs them early.
  kBarrier,
  // XLA's CPU compiler drops barriers before it fuses and schedules. So the
  // largest input is also selected from its two equal copies, by a value that
  // is made late.
  kBarrierAndSelect,
};

// Adds the steps, points the late users at them and removes what that leaves
// dead.
void Recompute(Module& module, Computation computation,
               absl::Span<const Recomputation> chosen, Guard guard);

}  // namespace hoist::memory

#endif  // HOIST_PASSES_MEMORY_RECOMPUTE_EDITS_H_
