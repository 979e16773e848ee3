#include "hoist/passes/partition/sharding_graph.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/manual_region.h"
#include "hoist/hlo/semantics/place.h"
#include "hoist/hlo/source_line.h"
#include "hoist/passes/partition/annotations.h"
#include "hoist/support/status_macros.h"

namespace hoist::partition {
namespace {

using SlotSpan = absl::Span<const SlotId>;

bool IsWhollyClosed(const Slot& slot) {
  return slot.is_given &&
         std::ranges::all_of(slot.dims, &Slot::Dimension::is_closed);
}

void Close(Slot& slot) {
  for (Slot::Dimension& dim : slot.dims) dim.is_closed = true;
}

Link::Rank RankOf(Instr op) {
  return op.is_elementwise() || op.is(Opcode::kReshape) ||
                 op.is(Opcode::kTranspose) || op.is(Opcode::kDynamicSlice) ||
                 op.is(Opcode::kDynamicUpdateSlice)
             ? Link::kHandsOn
             : Link::kChangesShape;
}

}  // namespace

class GraphBuilder {
 public:
  GraphBuilder(const Module& module, const DeviceSpace& space,
               ShardingGraph& graph)
      : module_(module), space_(space), graph_(graph) {}

  absl::Status Build() {
    HOIST_RETURN_IF_ERROR(AddComputation(module_.entry(), {}));
    ApplyConstraints();
    for (const auto& [key, members] : groups_) JoinGroup(members);
    AddEntryEnds();
    return absl::OkStatus();
  }

 private:
  Slot& slot(SlotId id) { return graph_.slots[id]; }
  std::vector<SlotId> SlotsOf(Instr instr) const {
    const SlotSpan slots = graph_.SlotsOf(instr);
    return {slots.begin(), slots.end()};
  }

  SlotId NewSlot(Shape shape) {
    Slot& added = graph_.slots.emplace_back(Slot{shape, Tiling::Whole(shape)});
    added.dims.resize(added.tiling.dims.size(),
                      {.is_closed = !shape.is_static()});
    return static_cast<SlotId>(graph_.slots.size()) - 1;
  }

  void Name(Instr instr, SlotSpan slots) {
    graph_.first_leaf_[instr] = graph_.leaves_.size();
    graph_.leaves_.insert(graph_.leaves_.end(), slots.begin(), slots.end());
  }

  absl::Status SeedFrom(Instr instr) {
    const Sharding sharding = BindingShardingOf(instr);
    if (!sharding) return absl::OkStatus();
    // The other end would have to know of the pieces.
    if (sharding.splits() && HasTrait(instr.opcode(), kEffect) &&
        !instr.is(Opcode::kRng))
      return ErrorAt(instr,
                     absl::StrCat("cannot partition: this ",
                                  OpcodeName(instr.opcode()), " is split"));
    int64_t leaf = 0;
    for (const SlotId id : graph_.SlotsOf(instr)) {
      const Sharding own = sharding.leaf(leaf);
      if (std::string key = GroupOf(instr, leaf++); !key.empty())
        groups_[key].push_back(id);
      if (slot(id).is_given || !own) continue;
      // The verifier has warned of one for another rank.
      if (own.splits() &&
          own.on_mesh()->dimensions.size() != slot(id).dims.size())
        continue;
      if (own.splits() && !slot(id).shape.is_static())
        return ErrorAt(
            instr,
            "cannot partition: an array with a dynamic dimension is split");
      Seed(slot(id), own, space_);
    }
    return absl::OkStatus();
  }

  absl::Status AddSlots(Instr instr) {
    graph_.first_leaf_[instr] = graph_.leaves_.size();
    if (!instr.shape().is_tuple()) {
      graph_.leaves_.push_back(NewSlot(instr.shape()));
    } else {
      for (const Shape leaf : instr.shape().Leaves())
        graph_.leaves_.push_back(NewSlot(leaf));
    }
    return SeedFrom(instr);
  }

  void LinkAlike(SlotSpan sources, SlotId target, Passage passage = {}) {
    const Shape shape = slot(target).shape;
    if (!shape.is_array() || shape.rank() == 0) return;
    Link link = {.slots = {sources.begin(), sources.end()}};
    for (const SlotId source : sources) {
      if (slot(source).shape.dims() != shape.dims()) return;
    }
    link.table =
        &graph_.tables.Alike(shape, static_cast<int>(sources.size()), 1);
    link.slots.push_back(target);
    if (!passage.forward) link.forward.reset();
    if (!passage.backward) link.backward.reset();
    graph_.links.push_back(std::move(link));
  }

  void LinkLeaves(SlotSpan from, SlotSpan to, Passage passage = {}) {
    for (size_t i = 0; i < to.size(); ++i) LinkAlike({from[i]}, to[i], passage);
  }

  // `state` is that of the loop that runs it, if one does.
  absl::Status AddComputation(Computation computation,
                              std::optional<SlotSpan> state) {
    graph_.computations_.push_back(computation);
    for (const Instr parameter : computation.parameters()) {
      if (state) Name(parameter, *state);
      HOIST_RETURN_IF_ERROR(state ? SeedFrom(parameter) : AddSlots(parameter));
    }
    for (const Instr instr : computation.instructions()) {
      if (!instr.is(Opcode::kParameter))
        HOIST_RETURN_IF_ERROR(AddInstruction(instr));
    }
    return absl::OkStatus();
  }

  absl::Status AddInstruction(Instr instr) {
    if (instr.is(Opcode::kTuple) || instr.is(Opcode::kGetTupleElement))
      return AddRegrouping(instr);
    HOIST_RETURN_IF_ERROR(AddSlots(instr));
    if (HasTrait(instr.opcode(), kControlFlow)) return AddControlFlow(instr);
    if (CrossesBoundary(instr)) return AddBoundary(instr);
    if (std::string key = GroupOf(instr, 0);
        !key.empty() && !instr.sharding() && instr.operand_count() == 1) {
      for (const SlotId id : graph_.SlotsOf(instr.operand(0)))
        groups_[key].push_back(id);
    }
    if (HandsOnLeaves(instr)) {
      AddHandingOn(instr);
    } else {
      AddOp(instr);
    }
    return absl::OkStatus();
  }

  absl::Status AddRegrouping(Instr instr) {
    if (instr.is(Opcode::kTuple)) {
      Name(instr, graph_.OperandSlotsOf(instr));
    } else {
      const Instr tuple = instr.operand(0);
      graph_.first_leaf_[instr] =
          graph_.first_leaf_[tuple] +
          tuple.shape().first_leaf_of(instr.tuple_index());
    }
    if (ShardingGraph::OnlyNames(instr)) return absl::OkStatus();
    const std::vector<SlotId> held = SlotsOf(instr);
    HOIST_RETURN_IF_ERROR(AddSlots(instr));
    LinkLeaves(held, SlotsOf(instr));
    return absl::OkStatus();
  }

  void AddHandingOn(Instr instr) {
    const std::vector<SlotId> from = graph_.OperandSlotsOf(instr);
    const std::vector<SlotId> to = SlotsOf(instr);
    LinkLeaves(from, to, PassageOf(instr));
    if (CustomCallOf(instr) != CustomCall::kShardingConstraint) return;
    for (size_t i = 0; i < to.size(); ++i) {
      OpenUnspecifiedDimensions(slot(to[i]), instr);
      constraints_.emplace_back(from[i], to[i]);
    }
  }

  absl::Status AddControlFlow(Instr instr) {
    const std::vector<SlotId> results = SlotsOf(instr);
    std::vector<std::vector<SlotId>> sources;
    if (instr.is(Opcode::kWhile)) {
      for (const Computation callee : instr.callees())
        HOIST_RETURN_IF_ERROR(AddComputation(callee, results));
      sources = {SlotsOf(instr.operand(0)), SlotsOf(instr.callee(0).root())};
    } else {
      int operand = instr.is(Opcode::kConditional) ? 1 : 0;
      for (const Computation callee : instr.callees()) {
        HOIST_RETURN_IF_ERROR(AddComputation(callee, {}));
        for (const Instr parameter : callee.parameters())
          LinkLeaves(SlotsOf(instr.operand(operand++)), SlotsOf(parameter));
        sources.push_back(SlotsOf(callee.root()));
      }
    }
    for (size_t leaf = 0; leaf < results.size(); ++leaf) {
      absl::InlinedVector<SlotId, 4> from;
      for (const std::vector<SlotId>& source : sources) {
        if (source.size() != results.size())
          return ErrorAt(instr,
                         "cannot partition: its callees do not give its shape");
        if (source[leaf] != results[leaf]) from.push_back(source[leaf]);
      }
      LinkAlike(from, results[leaf]);
    }
    return absl::OkStatus();
  }

  absl::Status AddBoundary(Instr marker) {
    std::optional<ManualBoundary> boundary = ManualBoundaryOf(marker);
    const std::vector<SlotId> from = graph_.OperandSlotsOf(marker);
    const std::vector<SlotId> to = SlotsOf(marker);
    if (!boundary || from.size() != to.size() ||
        boundary->shardings.size() != to.size())
      return ErrorAt(marker,
                     "cannot partition: the shardings of its manual region "
                     "cannot be read");
    const Mesh* mesh = boundary->manual.mesh;
    const AxisList manual = mesh != nullptr
                                ? space_.AxesOf(*mesh, boundary->manual.axes)
                                : AxisList();
    std::vector<SlotId>& edges = graph_.edges_[marker];
    for (size_t i = 0; i < to.size(); ++i) {
      const SlotId outside = boundary->enters ? from[i] : to[i];
      const SlotId inside = boundary->enters ? to[i] : from[i];
      const SlotId edge = edges.emplace_back(NewSlot(slot(outside).shape));
      const Sharding sharding = boundary->shardings[i];
      if (sharding && sharding.splits() &&
          !space_.Follows(*sharding.on_mesh()->mesh))
        return ErrorAt(marker,
                       "cannot partition: its manual region has the devices in "
                       "another order than the rest of the module");
      Seed(slot(edge), sharding, space_);
      slot(edge).barred.insert(slot(edge).barred.end(), manual.begin(),
                               manual.end());
      if (!LinkAcross(edge, inside))
        return ErrorAt(marker,
                       "cannot partition: its shardings do not cut the arrays "
                       "outside the region into those inside");
      boundary->enters ? LinkAlike({outside}, edge)
                       : LinkAlike({edge}, outside);
      if (boundary->enters) constraints_.emplace_back(outside, edge);
    }
    return absl::OkStatus();
  }

  // A dimension outside is one factor for the manual axes, and one for the
  // piece.
  bool LinkAcross(SlotId edge, SlotId inside) {
    const Shape whole = slot(edge).shape;
    const Shape piece = slot(inside).shape;
    if (!whole.is_array() || !piece.is_array())
      return whole.type() == piece.type();
    if (whole.rank() != piece.rank() || whole.type() != piece.type())
      return false;
    FactorTable table = {.arrays = {{}, {}}, .operand_count = 1};
    for (int dim = 0; dim < whole.rank(); ++dim) {
      const int64_t count =
          piece.dim(dim) > 0 ? whole.dim(dim) / piece.dim(dim) : 1;
      if (count < 1 || count * piece.dim(dim) != whole.dim(dim) ||
          CountOf(Dividing(slot(edge).tiling.dims[dim], count)) != count)
        return false;
      table.factors.push_back({count, FactorKind::kWhole});
      table.factors.push_back({piece.dim(dim), FactorKind::kPassesThrough});
      table.arrays[0].push_back({2 * dim, 2 * dim + 1});
      table.arrays[1].push_back({2 * dim + 1});
    }
    table.FindCompounds();
    graph_.links.push_back(
        {&graph_.tables.Keep(std::move(table)), {edge, inside}});
    return true;
  }

  uint8_t StepsToMake(Instr instr) {
    // Bounds the recursion of making one, and the work that is done again.
    constexpr int kMostSteps = 8;
    if (instr.sharding() || instr.has_control_edges() || instr.pinned() ||
        !instr.shape().is_array() || !instr.shape().is_static() ||
        HasPlaceOfItsOwn(instr))
      return 0;
    if (instr.is(Opcode::kConstant) || instr.is(Opcode::kIota)) return 1;
    if (instr.is(Opcode::kBroadcast) && instr.operand(0).shape().is_scalar())
      return 1;
    if (!instr.is_elementwise() && !instr.is(Opcode::kBroadcast) &&
        !instr.is(Opcode::kReshape))
      return 0;
    int steps = 0;
    for (const Instr operand : instr.operands()) {
      const int own = slot(graph_.SlotsOf(operand)[0]).made_in_steps;
      if (own == 0 || own == kMostSteps) return 0;
      steps = std::max(steps, own);
    }
    return steps + 1;
  }

  void AddOp(Instr instr) {
    const SlotSpan results = graph_.SlotsOf(instr);
    if (const uint8_t steps = StepsToMake(instr))
      slot(results[0]).made_in_steps = steps;
    if (instr.operand_count() == 0) return;
    const FactorTable& table = graph_.tables.Of(instr);
    if (table.factors.empty()) return;
    Link link = {&table,
                 {},
                 RankOf(instr),
                 RankOf(instr),
                 !instr.is(Opcode::kCustomCall)};
    // What a broadcast adds is better learned from its users.
    if (instr.is(Opcode::kBroadcast)) link.forward = Link::kLast;
    for (const Instr operand : instr.operands()) {
      if (operand.shape().is_tuple()) return;
      link.slots.push_back(graph_.SlotsOf(operand)[0]);
    }
    link.slots.insert(link.slots.end(), results.begin(), results.end());
    graph_.links.push_back(std::move(link));
  }

  // A closed constraint is also its operand's sharding, unless that has one, or
  // another constraint on it says otherwise.
  void ApplyConstraints() {
    constexpr SlotId kDisputed = -1;
    absl::flat_hash_map<SlotId, SlotId> agreed;
    for (const auto& [value, constraint] : constraints_) {
      SlotId& known = agreed.try_emplace(value, constraint).first->second;
      if (known != kDisputed && (!IsWhollyClosed(slot(constraint)) ||
                                 slot(known).tiling != slot(constraint).tiling))
        known = kDisputed;
    }
    for (const auto& [value, constraint] : constraints_) {
      Slot& own = slot(value);
      if (agreed[value] == kDisputed || own.is_given || own.made_in_steps > 0 ||
          own.shape.dims() != slot(constraint).shape.dims())
        continue;
      own.tiling = slot(constraint).tiling;
      own.dims = slot(constraint).dims;
      own.is_given = true;
    }
  }

  void JoinGroup(SlotSpan members) {
    for (const SlotId member : members) slot(member).made_in_steps = 0;
    for (size_t i = 1; i < members.size(); ++i)
      LinkAlike({members[i - 1]}, members[i]);
  }

  void AddEntryEnds() {
    const Computation entry = module_.entry();
    const std::vector<bool> open_parameters = DecidableParameters(module_);
    for (const Instr parameter : entry.parameters()) {
      for (const SlotId id : graph_.SlotsOf(parameter)) {
        if (!slot(id).is_given &&
            !open_parameters[parameter.parameter_number()])
          Close(slot(id));
      }
    }
    const Shape shape = entry.root().shape();
    std::vector<SlotId> donors(shape.leaf_count(), -1);
    for (const InputOutputAlias& alias : module_.config().aliases) {
      const Instr parameter = entry.parameter(alias.parameter);
      donors[shape.FirstLeafAt(alias.output)] = graph_.SlotsOf(
          parameter)[parameter.shape().FirstLeafAt(alias.parameter_index)];
    }
    const std::vector<bool> open_results = DecidableResults(module_);
    const bool root_says = !BindingShardingOf(entry.root()).is_open();
    for (const SlotId root : SlotsOf(entry.root())) {
      const auto leaf = static_cast<int64_t>(graph_.results_.size());
      const bool is_free = open_results[leaf] || donors[leaf] >= 0;
      if (slot(root).is_given && (root_says || is_free)) {
        graph_.results_.push_back(root);
        continue;
      }
      const SlotId result =
          graph_.results_.emplace_back(NewSlot(slot(root).shape));
      if (!is_free) Close(slot(result));
      LinkAlike({root}, result);
      if (donors[leaf] >= 0)
        LinkAlike({donors[leaf]}, result, {.backward = false});
    }
  }

  const Module& module_;
  const DeviceSpace& space_;
  ShardingGraph& graph_;
  // Each after its operand.
  std::vector<std::pair<SlotId, SlotId>> constraints_;
  std::map<std::string, std::vector<SlotId>> groups_;
};

bool CrossesBoundary(Instr instr) {
  const CustomCall kind = CustomCallOf(instr);
  return kind == CustomCall::kEnterManual || kind == CustomCall::kLeaveManual;
}

bool HandsOnLeaves(Instr instr) {
  const CustomCall kind = CustomCallOf(instr);
  if (instr.is(Opcode::kOptBarrier) || instr.is(Opcode::kAddDependency) ||
      instr.is(Opcode::kDomain) ||
      (instr.is(Opcode::kCopy) && !instr.shape().is_array()))
    return true;
  if (!(IsAnnotation(kind) || kind == CustomCall::kMemoryMove) ||
      CrossesBoundary(instr))
    return false;
  // The verifier does not check a custom call's shapes.
  std::vector<Shape> given;
  for (const Instr operand : instr.operands()) {
    for (const Shape leaf : operand.shape().Leaves()) given.push_back(leaf);
  }
  return std::ranges::equal(given, instr.shape().Leaves(), SameIgnoringLayout);
}

absl::StatusOr<ShardingGraph> ShardingGraph::Of(const Module& module,
                                                const DeviceSpace& space) {
  ShardingGraph graph(module);
  graph.slots.reserve(module.instruction_count());
  HOIST_RETURN_IF_ERROR(GraphBuilder(module, space, graph).Build());
  return graph;
}

std::vector<SlotId> ShardingGraph::OperandSlotsOf(Instr instr) const {
  std::vector<SlotId> all;
  for (const Instr operand : instr.operands()) {
    const SlotSpan own = SlotsOf(operand);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

bool ShardingGraph::OnlyNames(Instr instr) {
  return (instr.is(Opcode::kTuple) || instr.is(Opcode::kGetTupleElement)) &&
         !BindingShardingOf(instr) && !instr.has_control_edges() &&
         !instr.pinned();
}

}  // namespace hoist::partition
