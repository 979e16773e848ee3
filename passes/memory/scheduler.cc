#include "hoist/passes/memory/scheduler.h"

#include <algorithm>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/passes/memory/footprints.h"
#include "hoist/passes/memory/memory_options.h"
#include "hoist/passes/memory/order_model.h"
#include "hoist/passes/memory/order_search.h"
#include "hoist/passes/memory/precedence.h"
#include "hoist/support/status_macros.h"

namespace hoist {

absl::StatusOr<bool> ScheduleModule(Module& module,
                                    const MemoryOptions& options) {
  const memory::Footprints footprints(module, options);
  HOIST_RETURN_IF_ERROR(footprints.CheckTotal());
  memory::OrderModel model(footprints);
  bool changed = !module.is_scheduled();
  for (const Computation computation : footprints.dataflow.computations()) {
    const memory::RatedOrder best =
        FindOrder(model.ProblemOf(computation), options.effort);
    model.SetPeak(computation, best.peak);
    if (std::ranges::is_sorted(best.order)) continue;
    const absl::Span<const Instr> given =
        footprints.dataflow.OrderOf(computation);
    std::vector<Instr> order;
    order.reserve(given.size());
    for (const memory::Node node : best.order) order.push_back(given[node]);
    // Parameters cost nothing, and readers look for them at the top.
    std::ranges::stable_partition(order, [](Instr instr) {
      return instr.is(Opcode::kParameter) && !instr.has_control_edges();
    });
    Editor(module).SetOrder(computation, order);
    changed = true;
  }
  if (!module.is_scheduled()) module.mutable_config().is_scheduled = true;
  return changed;
}

}  // namespace hoist
