#include "hoist/passes/fit/layout_pins.h"

#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/manual_region.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/hlo/sharding/mesh_sharding.h"
#include "hoist/hlo/sharding/shardy_text.h"
#include "hoist/passes/fit/stacks.h"
#include "hoist/passes/loop/loop_state.h"

namespace hoist::fit {
namespace {

Instr Mark(Builder& builder, absl::string_view target, Instr operand,
           Shape shape, Attributes attributes = {}) {
  return builder.Op(Opcode::kCustomCall, shape, {operand},
                    attributes.SetText(Attr::kCustomCallTarget, target));
}

Instr Pin(Builder& builder, Instr row) {
  const Shape shape = Shape::Array(row.shape().type(), row.shape().dims());
  return Mark(builder, kLayoutConstraintTarget, row, shape,
              Attributes().SetShapes(Attr::kOperandLayoutConstraints, {shape}));
}

Instr PinForShardy(Builder& builder, Instr row, Sharding sharding) {
  Editor& editor = builder.editor();
  const MeshSharding& edge = *sharding.on_mesh();
  const auto boundary = [&](absl::string_view key) {
    const std::string axes = absl::StrJoin(
        edge.mesh->axes, ", ", [](std::string* out, const Mesh::Axis& axis) {
          absl::StrAppend(out, "\"", axis.name, "\"");
        });
    return Attributes()
        .SetFlag(Attr::kCustomCallHasSideEffect)
        .SetFrontend(key, absl::StrCat("#sdy.sharding_per_value<[",
                                       ShardyText(edge), "]>"))
        .SetFrontend(kManualAxesKey,
                     absl::StrCat("#sdy<manual_axes{", axes, "}>"));
  };
  const Shape piece = sharding.ShardOf(row.shape());
  Builder inside(editor, editor.AddComputation(kManualBodyName), row);
  editor.SetRoot(Pin(inside, inside.Parameter(0, piece)));
  const Instr entered =
      Mark(builder, kEnterTarget, row, piece, boundary(kInShardingsKey));
  const Instr call = builder.Op(Opcode::kCall, piece, {entered},
                                Attributes().SetFrontend("inlineable", "false"),
                                {inside.parent()});
  return Mark(builder, kLeaveTarget, call, row.shape(),
              boundary(kOutShardingsKey));
}

Instr PinForGspmd(Builder& builder, Instr row, Sharding sharding) {
  Editor& editor = builder.editor();
  const Sharding manual = Sharding::Of({.kind = ShardingKind::kManual});
  const Shape piece = sharding.ShardOf(row.shape());
  Builder inside(editor, editor.AddComputation("row_major"), row);
  editor.SetRoot(Pin(inside, inside.Parameter(0, piece)));
  const Instr entered = Mark(builder, kGspmdEnterTarget,
                             builder.Constraint(row, sharding), piece);
  editor.SetSharding(entered, manual);
  const Instr left =
      Mark(builder, kGspmdLeaveTarget,
           builder.Constraint(builder.Call(inside.parent(), {entered}), manual),
           row.shape());
  editor.SetSharding(left, sharding);
  return left;
}

// Outside a manual region, XLA would gather the row for its pin.
Instr Pinned(Instr row, Instr stack, Editor& editor,
             const Placement& placement) {
  Builder builder(editor, row);
  const Tiling tiling = placement.TilingOf(stack);
  if (!placement.Constrains(row.parent()))
    return placement.MayConstrain(row.parent()) ? Pin(builder, row) : row;
  for (int dim = 0; dim < row.shape().rank(); ++dim) {
    if (row.shape().dim(dim) % partition::CountOf(tiling.dims[dim]) != 0)
      return row;
  }
  const Sharding sharding =
      placement.ForRegion(tiling, row.parent(), editor.module());
  if (!sharding || !tiling.unreduced.empty()) return row;
  return sharding.in_shardy() ? PinForShardy(builder, row, sharding)
                              : PinForGspmd(builder, row, sharding);
}

// Whether the value is an argument of the step, in row-major order, or what
// loops have made of one in place.
bool IsArgument(Instr value) {
  for (value = Unconstrained(value); value.is(Opcode::kGetTupleElement);
       value = Unconstrained(value)) {
    const Instr tuple = value.operand(0);
    Instr given = tuple.is(Opcode::kOptBarrier) ? tuple.operand(0) : Instr();
    if (tuple.is(Opcode::kParameter)) {
      if (tuple.parent().is_entry()) break;
      const Instr caller = tuple.parent().callers()[0];
      if (caller.is(Opcode::kWhile)) given = caller.operand(0);
    }
    if (!given || !given.is(Opcode::kTuple)) return false;
    value = given.operand(value.tuple_index());
  }
  return value.parent().is_entry() &&
         (value.is(Opcode::kParameter) || value.is(Opcode::kGetTupleElement)) &&
         value.shape() ==
             Shape::Array(value.shape().type(), value.shape().dims());
}

}  // namespace

void PinRowsOfArguments(Module& module, const Placement& placement) {
  Editor editor(module);
  for (const Scan& scan : ScansOf(module)) {
    // XLA refuses a pin on a row that is on its way from the host, or to it.
    const auto moves = [](Instr instr) {
      return CustomCallOf(instr) == CustomCall::kMemoryMark ||
             CustomCallOf(instr) == CustomCall::kMemoryMove;
    };
    if (absl::c_any_of(scan.body().instructions(), moves)) continue;
    for (const Instr stack : scan.body().parameter(0).users()) {
      if (!stack.shape().is_array() || stack.shape().rank() < 3 ||
          !IsArgument(stack))
        continue;
      // A pin on what is written settles the whole stack.
      const Instr update = NextValue(scan.loop(), stack.tuple_index());
      if (update.is(Opcode::kDynamicUpdateSlice) &&
          update.operand(0) == stack && update.operand(1).shape().dim(0) == 1) {
        editor.SetOperand(update, 1,
                          Pinned(update.operand(1), stack, editor, placement));
        continue;
      }
      for (const Instr slice : stack.users()) {
        if (!slice.is(Opcode::kDynamicSlice) || slice.shape().dim(0) != 1)
          continue;
        const std::vector<Use> uses = slice.uses();
        const Instr pinned = Pinned(slice, stack, editor, placement);
        for (const Use& use : uses)
          editor.SetOperand(use.user, use.operand, pinned);
      }
    }
  }
}

}  // namespace hoist::fit
