// Internal: carries out the moves that the finder found and a policy accepted.
// Each function deletes the originals that nothing needs any more.

#ifndef HOIST_PASSES_CONDITIONAL_REWRITER_H_
#define HOIST_PASSES_CONDITIONAL_REWRITER_H_

#include "absl/types/span.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/policy.h"

namespace hoist {

// These two take the group, since they repoint it at the branches' clones.
void MoveOut(Editor& editor, Instr conditional, Group group);
void MoveAhead(Editor& editor, Instr conditional, Group group);

// `members` come operands first. A result that only members read is dropped;
// under Reach::kClassic, only if a single instruction read it.
void MoveUsersIn(Editor& editor, Instr conditional,
                 absl::Span<const Instr> members, Reach reach);

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_REWRITER_H_
