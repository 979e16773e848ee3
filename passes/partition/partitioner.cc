#include "hoist/passes/partition/partitioner.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/source_line.h"
#include "hoist/passes/partition/preparation.h"
#include "hoist/passes/pieces/combiner.h"
#include "hoist/support/status_macros.h"

namespace hoist::partition {
namespace {

using SlotSpan = absl::Span<const SlotId>;

// The mesh on which the slot's sharding was written, if ours is in another
// order.
const Mesh* ForeignMeshOf(const Slot& slot, const DeviceSpace& space) {
  if (!slot.written.splits()) return nullptr;
  const Mesh* mesh = slot.written.on_mesh()->mesh;
  return space.Follows(*mesh) ? nullptr : mesh;
}

// How the module's caller finds a parameter or a result cut.
Sharding OuterShardingOf(const Slot& slot, const DeviceSpace& space) {
  if (const std::optional<int64_t> device = LoneDeviceOf(slot.written))
    return Sharding::Of({.kind = ShardingKind::kMaximal, .devices = {*device}});
  const Sharding ours = space.TilesOf(slot.tiling);
  const Mesh* foreign = ForeignMeshOf(slot, space);
  if (foreign == nullptr) return ours;
  const std::vector<int64_t> theirs = foreign->DevicesByPlace();
  std::vector<int64_t> renamed(theirs.size());
  for (int64_t place = 0; place < theirs.size(); ++place)
    renamed[space.DeviceAt(place)] = theirs[place];
  ShardingSpec spec = ours.spec();
  spec.devices = ours.on_mesh()->mesh->DevicesByPlace();
  spec.iota_dims.clear();
  spec.iota_permutation.clear();
  for (int64_t& device : spec.devices) device = renamed[device];
  return Sharding::Of(std::move(spec));
}

Sharding OuterShardingOf(Shape shape, SlotSpan slots,
                         const ShardingGraph& graph, const DeviceSpace& space) {
  std::vector<Sharding> leaves;
  for (const SlotId slot : slots)
    leaves.push_back(OuterShardingOf(graph.slots[slot], space));
  if (leaves.empty()) return {};
  return shape.is_tuple() ? Sharding::Tuple(leaves) : leaves[0];
}

}  // namespace

Shape PieceOf(Shape shape, absl::Span<const Tiling> tilings) {
  if (!shape.is_tuple()) return PieceOf(shape, tilings[0]);
  std::vector<Shape> leaves = shape.Leaves();
  for (size_t i = 0; i < leaves.size(); ++i)
    leaves[i] = PieceOf(leaves[i], tilings[i]);
  return shape.WithLeaves(leaves);
}

std::optional<int64_t> LoneDeviceOf(Sharding sharding) {
  const Sharding leaf = sharding.leaf(0);
  const MeshSharding* on_mesh = leaf ? leaf.on_mesh() : nullptr;
  if (on_mesh == nullptr || !on_mesh->mesh->is_one_device())
    return std::nullopt;
  return on_mesh->mesh->devices[0];
}

absl::StatusOr<Computation> Partitioner::Run() {
  return Rewrite(program_.editor.module().entry(), graph_.results());
}

absl::StatusOr<Computation> Partitioner::Rewrite(Computation global,
                                                 SlotSpan results) {
  Editor& editor = program_.editor;
  const Computation local =
      editor.AddComputation(global.name(), /*exact_name=*/true);
  editor.SetExecutionThread(local, global.execution_thread());
  editor.SetAttributes(local, global.attributes());
  DeviceValues values(program_, graph_, held_, local, may_part_[global] == 0);
  for (const Instr parameter : global.parameters())
    anchors_[parameter] = AddParameter(values, parameter);
  for (const Instr instr : global.instructions()) {
    if (!instr.is(Opcode::kParameter))
      HOIST_RETURN_IF_ERROR(Rewrite(values, instr));
    if (!instr.has_control_edges()) continue;
    for (const Instr before : instr.control_predecessors())
      editor.AddControlEdge(anchors_[before], anchors_[instr]);
  }
  const Instr root = global.root();
  editor.SetRoot(global.is_entry()
                     ? AddEntryRoot(values, root)
                     : values.Get(root, values.TilingsOf(results), root));
  return local;
}

absl::Status Partitioner::Rewrite(DeviceValues& values, Instr instr) {
  if (ShardingGraph::OnlyNames(instr)) return absl::OkStatus();
  const CustomCall kind = CustomCallOf(instr);
  const bool regroups =
      instr.is(Opcode::kTuple) || instr.is(Opcode::kGetTupleElement);
  Instr anchor;
  if (HasTrait(instr.opcode(), kControlFlow)) {
    HOIST_ASSIGN_OR_RETURN(anchor, AddControlFlow(values, instr));
  } else if (CrossesBoundary(instr)) {
    CrossBoundary(values, instr);
  } else if ((regroups && !instr.has_control_edges() && !instr.pinned()) ||
             instr.is(Opcode::kDomain) ||
             (IsShardingAnnotation(kind) && HandsOnLeaves(instr))) {
    Relay(values, instr);
  } else if (IsShardingAnnotation(kind)) {
    if (instr.shape().leaf_count() > 0)
      return ErrorAt(
          instr, "cannot partition: an annotation must give back its operand");
  } else if (regroups || HandsOnLeaves(instr)) {
    anchor = Repack(values, instr);
  } else {
    anchor = AddOp(values, instr);
  }
  if (!anchor && instr.has_control_edges()) {
    // It left no instruction, but the order that went through it must hold.
    const std::vector<Tiling> tilings = values.TilingsOf(graph_.SlotsOf(instr));
    const Instr value = values.Get(instr, tilings, instr);
    anchor = values.BuilderFor(instr).Unary(Opcode::kOptBarrier, value);
    values.Set(instr, anchor, tilings);
  }
  anchors_[instr] = anchor;
  return absl::OkStatus();
}

Instr Partitioner::AddParameter(DeviceValues& values, Instr parameter) {
  const SlotSpan slots = graph_.SlotsOf(parameter);
  const std::vector<Tiling> tilings = values.TilingsOf(slots);
  const Instr local = program_.editor.Add(
      values.computation(), {.opcode = Opcode::kParameter,
                             .shape = PieceOf(parameter.shape(), tilings),
                             .number = parameter.parameter_number(),
                             .attributes = &parameter.attributes(),
                             .metadata = &parameter.metadata(),
                             .name = parameter.name(),
                             .exact_name = true,
                             .position = parameter.position(),
                             .made_from = parameter});
  values.Set(parameter, local, tilings);
  if (!parameter.parent().is_entry()) return local;
  program_.editor.SetSharding(
      local, OuterShardingOf(parameter.shape(), slots, graph_, program_.space));
  Builder builder = values.BuilderFor(parameter);
  Exchanger& exchanger = values.exchanger();
  for (const SlotId id : slots) {
    const Slot& slot = graph_.slots[id];
    Instr& piece = values[id].piece;
    if (const Mesh* mesh = ForeignMeshOf(slot, program_.space)) {
      piece = exchanger.Deal(builder, piece, mesh->DevicesByPlace(),
                             /*to_them=*/false);
    } else if (const std::optional<int64_t> device =
                   LoneDeviceOf(slot.written)) {
      piece = exchanger.Spread(builder, piece, exchanger.all_axes(),
                               exchanger.IsDevice(builder, *device));
    } else {
      continue;
    }
    values.ForgetTuple(parameter);
  }
  return local;
}

Instr Partitioner::AddEntryRoot(DeviceValues& values, Instr root) {
  const SlotSpan results = graph_.results();
  Builder builder = values.BuilderFor(root);
  std::vector<Instr> leaves;
  for (const SlotId slot : graph_.SlotsOf(root)) {
    const Slot& result = graph_.slots[results[leaves.size()]];
    Instr& leaf = leaves.emplace_back(values.Get(slot, result.tiling, root));
    if (const Mesh* mesh = ForeignMeshOf(result, program_.space))
      leaf = values.exchanger().Deal(builder, leaf, mesh->DevicesByPlace(),
                                     /*to_them=*/true);
  }
  Instr local = values.Pack(root.shape(), leaves, root);
  const Sharding sharding =
      OuterShardingOf(root.shape(), results, graph_, program_.space);
  if (local.sharding() && local.is(Opcode::kParameter) &&
      local.sharding() != sharding)
    local = builder.Unary(Opcode::kCopy, local);
  program_.editor.SetSharding(local, sharding);
  return local;
}

absl::StatusOr<Instr> Partitioner::AddControlFlow(DeviceValues& values,
                                                  Instr instr) {
  const SlotSpan results = graph_.SlotsOf(instr);
  std::vector<Instr> operands;
  const auto pass = [&](SlotSpan slots) {
    operands.push_back(values.Get(instr.operand(std::ssize(operands)),
                                  values.TilingsOf(slots), instr));
  };
  if (instr.is(Opcode::kConditional))
    operands.push_back(values.Get(instr.operand(0), {Tiling()}, instr));
  if (instr.is(Opcode::kWhile)) pass(results);
  std::vector<Computation> callees;
  for (const Computation callee : instr.callees()) {
    if (!instr.is(Opcode::kWhile)) {
      for (const Instr parameter : callee.parameters())
        pass(graph_.SlotsOf(parameter));
    }
    const bool is_condition = instr.is(Opcode::kWhile) && !callees.empty();
    HOIST_ASSIGN_OR_RETURN(
        const Computation local,
        Rewrite(callee,
                is_condition ? graph_.SlotsOf(callee.root()) : results));
    callees.push_back(local);
  }
  const std::vector<Tiling> tilings = values.TilingsOf(results);
  const Instr local = values.BuilderFor(instr).Remake(
      PieceOf(instr.shape(), tilings), operands,
      WithoutShardyKeys(instr.attributes()), callees);
  values.Set(instr, local, tilings);
  return local;
}

// The two sides hold the same pieces, and differ only in how they name them.
void Partitioner::CrossBoundary(DeviceValues& values, Instr marker) {
  const bool enters = CustomCallOf(marker) == CustomCall::kEnterManual;
  const std::vector<SlotId> from = graph_.OperandSlotsOf(marker);
  const SlotSpan to = graph_.SlotsOf(marker);
  for (size_t i = 0; i < to.size(); ++i) {
    const Slot& edge = graph_.slots[graph_.EdgesOf(marker)[i]];
    const Slot& within = graph_.slots[enters ? to[i] : from[i]];
    Tiling outside = edge.tiling;
    Tiling inside = Tiling::Whole(within.shape);
    for (int dim = 0; dim < inside.dims.size(); ++dim) {
      const int64_t size = within.shape.dim(dim);
      const int64_t manual = size > 0 ? edge.shape.dim(dim) / size : 1;
      if (size > 0)
        inside.dims[dim] = Dividing(After(edge.tiling.dims[dim], manual), size);
      outside.dims[dim] = Dividing(edge.tiling.dims[dim], manual);
      Append(outside.dims[dim], inside.dims[dim]);
    }
    const Instr piece = values.Get(from[i], enters ? outside : inside, marker);
    values[to[i]] = {marker, piece, enters ? inside : outside,
                     SumOf(edge.shape.type())};
  }
}

void Partitioner::Relay(DeviceValues& values, Instr annotation) {
  // A wide tuple has many readers, so its slots are not copied for each.
  std::vector<SlotId> all;
  SlotSpan from;
  if (annotation.is(Opcode::kGetTupleElement)) {
    const Instr tuple = annotation.operand(0);
    from = graph_.SlotsOf(tuple).subspan(
        tuple.shape().first_leaf_of(annotation.tuple_index()));
  } else {
    all = graph_.OperandSlotsOf(annotation);
    from = all;
  }
  const SlotSpan to = graph_.SlotsOf(annotation);
  for (size_t i = 0; i < to.size(); ++i) {
    const Tiling& tiling = values.TilingOf(to[i]);
    if (values[from[i]].piece && values.TilingOf(from[i]) == tiling) {
      values[to[i]] = values[from[i]];
      values[to[i]].has_one_reader &= annotation.use_count() == 1;
    } else {
      values[to[i]] = {annotation, values.Get(from[i], tiling, annotation),
                       tiling, SumOf(graph_.slots[to[i]].shape.type())};
    }
  }
}

// The op stays, and takes each leaf as it gives it.
Instr Partitioner::Repack(DeviceValues& values, Instr instr) {
  std::vector<Tiling> tilings = values.TilingsOf(graph_.OperandSlotsOf(instr));
  const std::vector<Tiling> results = values.TilingsOf(graph_.SlotsOf(instr));
  const int64_t first =
      instr.is(Opcode::kGetTupleElement)
          ? instr.operand(0).shape().first_leaf_of(instr.tuple_index())
          : 0;
  std::ranges::copy(results, tilings.begin() + first);
  std::vector<Instr> operands;
  std::vector<Shape> shapes;
  absl::Span<const Tiling> left = tilings;
  Attributes attributes = instr.attributes();
  for (const Instr operand : instr.operands()) {
    const absl::Span<const Tiling> own =
        left.first(operand.shape().leaf_count());
    if (attributes.has(Attr::kOperandLayoutConstraints))
      shapes.push_back(PieceOf(
          attributes.shapes(Attr::kOperandLayoutConstraints)[shapes.size()],
          own));
    operands.push_back(values.Get(operand, own, instr));
    left.remove_prefix(own.size());
  }
  if (!shapes.empty())
    attributes.SetShapes(Attr::kOperandLayoutConstraints, shapes);
  const Instr local = values.BuilderFor(instr).Remake(
      PieceOf(instr.shape(), results), operands, attributes, {});
  values.Set(instr, local, results);
  return local;
}

}  // namespace hoist::partition
