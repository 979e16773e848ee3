#include "hoist/passes/lazy/visit.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "hoist/hlo/analysis/placement.h"
#include "hoist/hlo/dense_map.h"

namespace hoist {

bool VisitFromEntry(
    const Module& module, Opcode opcode,
    absl::FunctionRef<bool(Computation, const std::vector<Instr>&)> visit) {
  if (module.is_scheduled()) return false;
  bool changed = false;
  ComputationMap<uint8_t> seen(module);
  std::vector<Computation> queue = {module.entry()};
  for (size_t i = 0; i < queue.size(); ++i) {
    const Computation computation = queue[i];
    std::vector<Instr> order = computation.instructions();
    if (std::any_of(order.begin(), order.end(),
                    [&](Instr instr) { return instr.is(opcode); }) &&
        visit(computation, order)) {
      changed = true;
      order = computation.instructions();
    }
    for (const Instr instr : order) {
      if (!HasTrait(instr.opcode(), kControlFlow) || instr.pinned() ||
          RunsOnHost(instr))
        continue;
      for (const Computation callee : instr.callees()) {
        if (std::exchange(seen[callee], 1) == 0) queue.push_back(callee);
      }
    }
  }
  return changed;
}

}  // namespace hoist
