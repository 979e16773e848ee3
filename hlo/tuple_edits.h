// Edits that reshape tuples. They come in batches, so that 10,000 results take
// linear time, and they carry each element's sharding along: GSPMD's sharding=
// and Shardy's xla.sdy.sharding alike.

#ifndef HOIST_HLO_TUPLE_EDITS_H_
#define HOIST_HLO_TUPLE_EDITS_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"

namespace hoist {

inline constexpr absl::string_view kShardyAttribute = "xla.sdy.sharding";

// What one element of a tuple holds.
struct Slot {
  Shape shape;
  Sharding sharding;
  // Shardy's sharding of each leaf ("<@mesh, [{}]>"), or nothing.
  std::vector<std::string> shardy;
};

// The slot that `value` would fill.
Slot SlotOf(Instr value);
// The slots of a tuple-shaped instruction, by its own shape and shardings.
std::vector<Slot> SlotsOf(Instr tuple);

// Gives `value` the slot's shape and shardings.
void SetSlot(Editor& editor, Instr value, const Slot& slot);
// Makes the instruction a tuple of these slots. Where only some have a sharding
// the rest are left open, and what had a sharding is not left without one.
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

// Makes all other users of `tuple`, and the root if it is that, read a new
// tuple of its elements, after which IsOnlyReadByElement holds. Returns the new
// tuple, or none if it already held.
Instr ReadOnlyByElement(Editor& editor, Instr tuple);

}  // namespace hoist

#endif  // HOIST_HLO_TUPLE_EDITS_H_
