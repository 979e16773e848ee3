#include "hoist/passes/finish/gpu/tidying.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "hoist/hlo/analysis/effects.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/place.h"
#include "hoist/hlo/semantics/stage.h"

namespace hoist {
namespace {

void AddDepthFirst(Instr end, InstrMap<uint8_t>& seen,
                   std::vector<Instr>& order) {
  if (std::exchange(seen[end], true)) return;
  std::vector<std::pair<Instr, int>> path = {{end, 0}};
  while (!path.empty()) {
    auto& [instr, next] = path.back();
    if (next == instr.operand_count()) {
      order.push_back(instr);
      path.pop_back();
    } else if (const Instr operand = instr.operand(next++);
               !std::exchange(seen[operand], true)) {
      path.emplace_back(operand, 0);
    }
  }
}

}  // namespace

bool RemoveHints(Module& module) {
  if (AwaitsPartitioning(module)) return false;
  Editor editor(module);
  bool changed = false;
  for (const Computation computation : ChipComputations(module)) {
    for (const Instr instr : computation.instructions()) {
      const CustomCall kind = CustomCallOf(instr);
      if ((kind != CustomCall::kHint &&
           kind != CustomCall::kShardingConstraint) ||
          instr.operand_count() != 1 || instr.pinned() ||
          instr.has_control_edges() ||
          instr.operand(0).shape() != instr.shape()) {
        continue;
      }
      editor.ReplaceAllUses(instr, instr.operand(0));
      editor.Remove(instr);
      changed = true;
    }
  }
  return changed;
}

bool ForgetWrittenOrder(Module& module) {
  if (module.is_scheduled()) return false;
  Effects effects(module);
  InstrMap<uint8_t> seen(module);
  bool changed = false;
  for (const Computation computation : ChipComputations(module)) {
    const std::vector<Instr> written = computation.instructions();
    if (std::ranges::any_of(written, [&](Instr instr) {
          return instr.has_control_edges() || effects.KeepsItsTurn(instr) ||
                 HasTrait(instr.opcode(), kBeginsAsync);
        })) {
      continue;
    }
    std::vector<Instr> order;
    order.reserve(written.size());
    AddDepthFirst(computation.root(), seen, order);
    for (const Instr unread : written) AddDepthFirst(unread, seen, order);
    if (order == written) continue;
    Editor(module).SetOrder(computation, order);
    changed = true;
  }
  return changed;
}

}  // namespace hoist
