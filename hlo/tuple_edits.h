// Edits that reshape tuples. They come in batches, so that 10,000 results take
// linear time, and they carry each element's sharding along, in both notations.

#ifndef HOIST_HLO_TUPLE_EDITS_H_
#define HOIST_HLO_TUPLE_EDITS_H_

#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"

namespace hoist {

// What one element of a tuple holds.
struct Slot {
  Shape shape;
  Sharding sharding;
};

// The elements at those places.
template <typename T>
std::vector<T> Pick(const std::vector<T>& all, absl::Span<const int> kept) {
  std::vector<T> picked;
  picked.reserve(kept.size());
  for (const int index : kept) picked.push_back(all[index]);
  return picked;
}

// The slot that `value` would fill.
Slot SlotOf(Instr value);
// The slots of a tuple-shaped instruction, by its own shape and shardings.
std::vector<Slot> SlotsOf(Instr tuple);

// Gives a slot that has no sharding that of `from`, and one that has the same
// its other notation too.
void FillIn(Slot& slot, const Slot& from);

// Gives `value` the slot's shape and shardings.
void SetSlot(Editor& editor, Instr value, const Slot& slot);
// Gives an array that has no sharding of its own that of a slot it stood in.
void InheritSharding(Editor& editor, Instr value, const Slot& slot);

// Makes the instruction a tuple of these slots. What had no sharding gains one
// only if every slot has one. What had one is not left without: slots that have
// none are left open, as {?} for Shardy and {unknown} for GSPMD. XLA aborts on
// an {unknown} leaf of a conditional, so ops other than `tuple` and parameter
// get {replicated} there. A tuple parameter gains no Shardy attribute, which
// XLA refuses.
void SetSlots(Editor& editor, Instr tuple, absl::Span<const Slot> slots);

// Gives a `tuple` instruction other operands. An operand that it had keeps the
// sharding that the tuple gave it; a new one brings its own.
void SetTupleElements(Editor& editor, Instr tuple,
                      absl::Span<const Instr> elements);

// Whether only get-tuple-elements read it, and it is not a root.
bool IsOnlyReadByElement(Instr tuple);

// Makes each get-tuple-element of `tuple` read new_index[i] instead of i. Those
// whose new index is -1 are removed, and must have no uses.
void RenumberReaders(Editor& editor, Instr tuple,
                     absl::Span<const int> new_index);

// Makes the users of the get-tuple-element `reader` read `value`, and removes
// it. If it has control edges, or a sharding that `value` contradicts, it stays
// and reads a new tuple of `value` instead.
void ForwardReader(Editor& editor, Instr reader, Instr value);

// Makes all other users of `tuple`, and the root if it is that, read a new
// tuple of its elements, after which IsOnlyReadByElement holds. Returns the new
// tuple, or none if it already held.
Instr ReadOnlyByElement(Editor& editor, Instr tuple);

}  // namespace hoist

#endif  // HOIST_HLO_TUPLE_EDITS_H_
