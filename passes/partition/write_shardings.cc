#include "hoist/passes/partition/write_shardings.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "hoist/hlo/builder.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/semantics/manual_region.h"
#include "hoist/passes/partition/annotations.h"

namespace hoist::partition {
namespace {

// None if no mesh of the module can name the axes.
Sharding ForShardy(const Tiling& tiling, const Module& module,
                   const DeviceSpace& space) {
  for (const Mesh* mesh : module.config().meshes) {
    if (mesh->device_count() != space.count() || mesh->is_one_device())
      continue;
    MeshSharding sharding = {mesh};
    std::optional<Axes> names = space.NamesOf(*mesh, tiling.unreduced);
    if (names) sharding.unreduced = *names;
    for (size_t dim = 0; names && dim < tiling.dims.size(); ++dim) {
      names = space.NamesOf(*mesh, tiling.dims[dim]);
      if (names) sharding.dimensions.push_back({*names});
    }
    if (names && CheckMeshSharding(sharding).ok())
      return Sharding::ForShardy(sharding);
  }
  return {};
}

bool IsSettled(Sharding sharding, const Slot& slot, const DeviceSpace& space) {
  if (sharding.is_open() || sharding.kind() == ShardingKind::kUnknown)
    return false;
  const MeshSharding* on_mesh = sharding.on_mesh();
  return space.TilingOf(sharding, slot.shape) == slot.tiling &&
         (on_mesh == nullptr ||
          std::ranges::all_of(on_mesh->dimensions,
                              &MeshSharding::Dimension::is_closed));
}

// XLA takes apart the tuples that callees share, and finds Shardy's regions by
// their form.
bool HasNoRoomForShardy(Instr instr) {
  if (instr.shape().is_tuple() &&
      (instr.is(Opcode::kParameter) || instr.is(Opcode::kTuple) ||
       HasTrait(instr.opcode(), kControlFlow)))
    return true;
  if (instr.is(Opcode::kGetTupleElement)) instr = instr.operand(0);
  return CrossesBoundary(instr) || IsManualRegion(instr);
}

// XLA wants the root of a branch or of a loop's body to have its caller's
// sharding.
bool AlignRoot(Editor& editor, Computation callee, Sharding sharding) {
  Instr root = callee.root();
  if (!sharding || !root.sharding() || root.sharding() == sharding)
    return false;
  if (!root.is(Opcode::kTuple)) {
    root = Builder(editor, root).Unary(Opcode::kCopy, root);
    editor.SetRoot(root);
  }
  editor.SetSharding(root, sharding);
  return true;
}

}  // namespace

Sharding Spelled(const Tiling& tiling, const Module& module,
                 const DeviceSpace& space) {
  return UsesShardy(module) ? ForShardy(tiling, module, space)
                            : space.TilesOf(tiling);
}

bool WriteShardings(Module& module, const ShardingGraph& graph,
                    const DeviceSpace& space) {
  const bool uses_shardy = UsesShardy(module);
  std::vector<Sharding> spelled(graph.slots.size());
  const auto spell = [&](SlotId id) {
    const Slot& slot = graph.slots[id];
    if (spelled[id]) return spelled[id];
    if (IsSettled(slot.written, slot, space)) return spelled[id] = slot.written;
    const Sharding tiles = space.TilesOf(slot.tiling, slot.manual);
    return spelled[id] = uses_shardy
                             ? ForShardy(slot.tiling, module, space).Or(tiles)
                             : tiles;
  };
  Editor editor(module);
  bool changed = false;
  for (const Computation computation : graph.computations()) {
    for (const Instr instr : computation.instructions()) {
      if (instr.pinned() || instr.shape().leaf_count() == 0 ||
          (uses_shardy && HasNoRoomForShardy(instr)))
        continue;
      std::vector<Sharding> leaves;
      for (const SlotId slot : graph.SlotsOf(instr)) {
        leaves.push_back(spell(slot));
        // Each notation must list every leaf of a tuple.
        if (instr.shape().is_tuple() && uses_shardy) {
          leaves.back() =
              leaves.back()
                  .Or(ForShardy(graph.slots[slot].tiling, module, space))
                  .Or(space.TilesOf(graph.slots[slot].tiling,
                                    graph.slots[slot].manual));
        }
      }
      const Sharding sharding =
          instr.shape().is_tuple() ? Sharding::Tuple(leaves) : leaves[0];
      if (instr.sharding() == sharding) continue;
      editor.SetSharding(instr, sharding);
      changed = true;
    }
  }
  for (const Computation computation : graph.computations()) {
    for (const Instr caller : computation.callers()) {
      const bool gives_result =
          caller.is(Opcode::kConditional) ||
          (caller.is(Opcode::kWhile) && caller.callee(0) == computation);
      if (gives_result && !uses_shardy && !caller.pinned())
        changed |= AlignRoot(editor, computation, caller.sharding());
    }
  }
  return changed;
}

}  // namespace hoist::partition
