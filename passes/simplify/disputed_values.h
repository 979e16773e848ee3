// Internal: the results that HLO leaves to the back end. Folding one would
// change what the program computes somewhere.

#ifndef HOIST_PASSES_SIMPLIFY_DISPUTED_VALUES_H_
#define HOIST_PASSES_SIMPLIFY_DISPUTED_VALUES_H_

#include "absl/types/span.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"

namespace hoist {

// Whether a back end may give other bits than the evaluator's `result`.
bool BackEndsDisagree(Instr instr, absl::Span<const Literal> operands,
                      const Literal& result);

}  // namespace hoist

#endif  // HOIST_PASSES_SIMPLIFY_DISPUTED_VALUES_H_
