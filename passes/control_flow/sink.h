// Moves instructions from before a conditional into the branches that read
// them. It is for the caller to know that they may move, and that they should.

#ifndef HOIST_PASSES_CONTROL_FLOW_SINK_H_
#define HOIST_PASSES_CONTROL_FLOW_SINK_H_

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"

namespace hoist {

// Each branch computes for itself those of `members` that it reads through its
// operand, and is passed what they read instead. Members lie beside the
// conditional, in any order. One that something else still reads stays there as
// well; the others are removed. Needs WhyNotEditable to have found nothing.
void SinkIntoBranches(Editor& editor, Instr conditional,
                      absl::Span<const Instr> members);

// Whether `value` is a root, or has a user that is not among `members`.
bool IsReadBeyond(Instr value, const absl::flat_hash_set<Instr>& members);

// Removes those of `originals` that nothing reads but each other, whatever they
// do: their copies have taken over. Callees that lose their last caller go too.
void RemoveOriginals(Editor& editor, absl::Span<const Instr> originals);

}  // namespace hoist

#endif  // HOIST_PASSES_CONTROL_FLOW_SINK_H_
