// Internal: a while loop's state, slot by slot, and edits that keep the loop,
// its operand, its body and its condition of one shape.

#ifndef HOIST_PASSES_LOOP_LOOP_STATE_H_
#define HOIST_PASSES_LOOP_LOOP_STATE_H_

#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"

namespace hoist {

inline Computation BodyOf(Instr loop) { return loop.callee(0); }
inline Computation ConditionOf(Instr loop) { return loop.callee(1); }

// Whether the state is a tuple that the body and the condition only read by
// element and that the body builds anew, with nothing pinned or ordered among
// that plumbing. The rest of this file needs it.
bool HasOpenState(Instr loop);

// Whether slots may be added or dropped: backend_config names none by number.
bool CanReshapeState(Instr loop);

// What the slot starts with, or none if the operand is not a `tuple`.
Instr InitialValue(Instr loop, int slot);
// The same, read from the operand if need be.
Instr MakeInitialValue(Editor& editor, Instr loop, int slot);
// What a trip leaves in the slot.
inline Instr NextValue(Instr loop, int slot) {
  return BodyOf(loop).root().operand(slot);
}

// The slot that an instruction of the body or the condition reads, if any.
std::optional<int> SlotReadBy(Instr instr);
// Whether the body hands the slot on untouched.
inline bool IsInvariant(Instr loop, int slot) {
  return SlotReadBy(NextValue(loop, slot)) == slot;
}
// Whether the reader of a slot does more than hand it on.
bool FeedsWork(Instr reader);

// The edits need the loop to be the only caller of its body and condition.

// Keeps these slots, in this order. Readers of the others must have no uses but
// by removable instructions that nothing kept depends on.
void KeepSlots(Editor& editor, Instr loop, absl::Span<const int> kept);

// Appends an invariant slot for each value. Returns the body's readers.
std::vector<Instr> AddInvariantSlots(Editor& editor, Instr loop,
                                     absl::Span<const Instr> values);

}  // namespace hoist

#endif  // HOIST_PASSES_LOOP_LOOP_STATE_H_
