// Internal: what was decided for a conditional, in words. Call these before the
// groups move.

#ifndef HOIST_PASSES_CONDITIONAL_EXPLANATION_H_
#define HOIST_PASSES_CONDITIONAL_EXPLANATION_H_

#include <cstdint>
#include <string>

#include "absl/types/span.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/group.h"

namespace hoist {

// "cond.3 (train.py:12)".
std::string NameAndSource(Instr instr);

// Each group, with each decision in it. Whole lines, indented.
std::string ExplainGroups(absl::Span<const Group> groups);

// "moved 2 instructions out".
std::string DescribeMove(Direction direction, int64_t count);

// Why the first group that had something to move stays; or "".
std::string DescribeRefusal(absl::Span<const Group> groups);

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_EXPLANATION_H_
