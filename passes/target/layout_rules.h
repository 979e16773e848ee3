// Internal: what each op asks of the layouts of its operands and results.

#ifndef HOIST_PASSES_TARGET_LAYOUT_RULES_H_
#define HOIST_PASSES_TARGET_LAYOUT_RULES_H_

#include "hoist/hlo/layout.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"

namespace hoist {

// It can read any layout and write any other.
bool TakesAnyLayout(Opcode opcode);

// Its results, and its operands of their rank, have one dimension order.
bool KeepsDimensionOrder(Instr instr);

// Library routines and other programs count on the order that was written.
bool FixesDimensionOrder(Instr instr);

// Somebody has chosen more than its order.
bool IsDeliberateLayout(const Layout& layout);

}  // namespace hoist

#endif  // HOIST_PASSES_TARGET_LAYOUT_RULES_H_
