#include "hoist/passes/partition/manual_axes.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/manual_region.h"

namespace hoist::partition {
namespace {

AxisList AxesOf(const ManualBoundary& boundary, const DeviceSpace& space) {
  AxisList axes;
  if (boundary.manual.mesh == nullptr) {
    Append(axes, Axis{1, static_cast<int32_t>(space.count())});
  } else {
    for (const Axis axis :
         space.AxesOf(*boundary.manual.mesh, boundary.manual.axes))
      Insert(axes, axis);
  }
  return axes;
}

void Merge(AxisList& into, const AxisList& more) {
  if (CountOf(more) > CountOf(into)) into = more;
}

class ManualAxisFinder {
 public:
  ManualAxisFinder(ShardingGraph& graph, const DeviceSpace& space,
                   const Module& module)
      : graph_(graph), space_(space), of_(module), around_(module) {}

  void Visit(Computation computation) {
    const std::vector<Instr> order = computation.instructions();
    for (const Instr instr : order) {
      AxisList own = around_[computation];
      for (const Instr operand : instr.operands()) Merge(own, of_[operand]);
      if (const std::optional<ManualBoundary> boundary =
              ManualBoundaryOf(instr))
        own = Crossed(instr, *boundary, own);
      of_[instr] = std::move(own);
    }
    // What comes from no boundary, as a constant does, is where its users are.
    for (auto it = order.rbegin(); it != order.rend(); ++it) {
      AxisList inside = of_[*it];
      if (const std::optional<ManualBoundary> boundary =
              ManualBoundaryOf(*it)) {
        inside = boundary->enters ? AxisList()
                                  : With(inside, AxesOf(*boundary, space_));
      }
      for (const Instr operand : it->operands()) {
        if (CustomCallOf(operand) != CustomCall::kLeaveManual)
          Merge(of_[operand], inside);
      }
      for (int i = 0; i < it->callee_count(); ++i)
        Merge(around_[it->callee(i)], inside);
      if (ShardingGraph::OnlyNames(*it)) continue;
      for (const SlotId slot : graph_.SlotsOf(*it))
        graph_.slots[slot].manual = of_[*it];
    }
  }

 private:
  static AxisList With(AxisList axes, const AxisList& more) {
    // GSPMD names all that are manual, and Shardy only those that a region
    // adds.
    if (std::ranges::any_of(more,
                            [&](Axis axis) { return Clashes(axis, axes); })) {
      Merge(axes, more);
    } else {
      for (const Axis axis : more) Insert(axes, axis);
    }
    return axes;
  }

  AxisList Crossed(Instr marker, const ManualBoundary& boundary,
                   const AxisList& before) const {
    if (boundary.enters) return With(before, AxesOf(boundary, space_));
    const Sharding sharding = marker.sharding().in_hlo().leaf(0);
    AxisList left = around_[marker.parent()];
    if (sharding && sharding.on_mesh() != nullptr)
      left = With(left, space_.AxesOf(*sharding.on_mesh()->mesh,
                                      sharding.on_mesh()->manual));
    return left;
  }

  ShardingGraph& graph_;
  const DeviceSpace& space_;
  InstrMap<AxisList> of_;
  ComputationMap<AxisList> around_;
};

}  // namespace

void FindManualAxes(ShardingGraph& graph, const DeviceSpace& space) {
  ManualAxisFinder finder(graph, space, graph.computations()[0].module());
  for (const Computation computation : graph.computations())
    finder.Visit(computation);
}

}  // namespace hoist::partition
