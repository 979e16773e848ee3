#include "hoist/backend/plan_proto.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/backend/executable.pb.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/plan_leaves.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/module.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

// The fields that have one name and meaning on both sides.
#define HOIST_TOTALS_FIELDS(X) \
  X(parameter_bytes)           \
  X(constant_bytes)            \
  X(output_bytes) X(temp_bytes) X(total_bytes) X(lower_bound_bytes)
#define HOIST_BUFFER_FIELDS(X) \
  X(donated)                   \
  X(live_out)                  \
  X(leaf) X(size) X(memory_space) X(offset) X(start) X(end) X(takes_over)
#define HOIST_ARENA_FIELDS(X) X(memory_space) X(size) X(peak_step) X(peak_bytes)
#define HOIST_WRITE(field) to.set_##field(from.field);
#define HOIST_READ(field) to.field = from.field();

void WriteTotals(const MemoryTotals& from, BufferPlanProto::Totals& to) {
  HOIST_TOTALS_FIELDS(HOIST_WRITE);
}

MemoryTotals ReadTotals(const BufferPlanProto::Totals& from) {
  MemoryTotals to;
  HOIST_TOTALS_FIELDS(HOIST_READ)
  return to;
}

void WriteTimeline(const Module& module, const BufferPlan& plan,
                   BufferPlanProto& proto) {
  ComputationMap<int32_t> steps_seen(module, 0);
  Computation current;
  BufferPlanProto::Stretch* stretch = nullptr;
  for (InstrId id : plan.steps) {
    const Instr instr = module.Get(id);
    if (stretch == nullptr || instr.parent() != current) {
      current = instr.parent();
      stretch = proto.add_timeline();
      stretch->set_computation(std::string(current.name()));
      stretch->set_first(steps_seen[current]);
    }
    stretch->set_count(++steps_seen[current] - stretch->first());
    proto.add_first_leaf(plan.first_leaf[instr.index()]);
  }
}

absl::Status Mismatch() {
  return absl::InvalidArgumentError("its buffer plan is not for its module");
}

absl::Status ReadTimeline(const Module& module, const BufferPlanProto& proto,
                          BufferPlan& plan) {
  absl::flat_hash_map<absl::string_view, std::vector<Instr>> orders;
  for (Computation computation : module.computations()) {
    orders[computation.name()] = computation.instructions();
  }
  plan.step_of.assign(module.instruction_limit(), BufferPlan::kNoStep);
  plan.first_leaf.assign(module.instruction_limit(), 0);
  for (const BufferPlanProto::Stretch& stretch : proto.timeline()) {
    const auto order = orders.find(stretch.computation());
    if (order == orders.end() || stretch.first() < 0 || stretch.count() < 0 ||
        int64_t{stretch.first()} + stretch.count() > order->second.size()) {
      return Mismatch();
    }
    for (int32_t i = 0; i < stretch.count(); ++i) {
      const Instr instr = order->second[stretch.first() + i];
      const auto step = static_cast<int32_t>(plan.steps.size());
      if (step >= proto.first_leaf_size()) return Mismatch();
      plan.step_of[instr.index()] = step;
      plan.first_leaf[instr.index()] = proto.first_leaf(step);
      plan.steps.push_back(instr.id());
    }
  }
  return absl::OkStatus();
}

}  // namespace

void WritePlan(const Module& module, const BufferPlan& plan,
               BufferPlanProto& proto) {
  proto.set_alignment(plan.alignment);
  WriteTimeline(module, plan, proto);
  for (const PlannedBuffer& from : plan.buffers) {
    BufferPlanProto::Buffer& to = *proto.add_buffers();
    HOIST_BUFFER_FIELDS(HOIST_WRITE)
    to.set_kind(static_cast<int32_t>(from.kind));
    to.set_defined_by(plan.StepOf(module.Get(from.defined_by)));
  }
  for (const Arena& from : plan.arenas) {
    BufferPlanProto::Space& to = *proto.add_arenas();
    HOIST_ARENA_FIELDS(HOIST_WRITE)
    WriteTotals(from.totals, *to.mutable_totals());
  }
  WriteTotals(plan.totals, *proto.mutable_totals());
  proto.mutable_leaf_buffers()->Add(plan.leaf_buffers.begin(),
                                    plan.leaf_buffers.end());
}

absl::StatusOr<BufferPlan> ReadPlan(const Module& module,
                                    const BufferPlanProto& proto) {
  BufferPlan plan;
  plan.alignment = proto.alignment();
  HOIST_RETURN_IF_ERROR(ReadTimeline(module, proto, plan));
  for (const BufferPlanProto::Buffer& from : proto.buffers()) {
    if (from.defined_by() < 0 || from.defined_by() >= plan.steps.size() ||
        from.kind() < 0 ||
        from.kind() > static_cast<int32_t>(BufferKind::kTemporary)) {
      return Mismatch();
    }
    PlannedBuffer& to = plan.buffers.emplace_back();
    HOIST_BUFFER_FIELDS(HOIST_READ)
    to.kind = static_cast<BufferKind>(from.kind());
    to.defined_by = plan.steps[from.defined_by()];
  }
  for (const BufferPlanProto::Space& from : proto.arenas()) {
    Arena& to = plan.arenas.emplace_back();
    HOIST_ARENA_FIELDS(HOIST_READ)
    to.totals = ReadTotals(from.totals());
  }
  if (plan.arenas.empty()) return Mismatch();
  plan.totals = ReadTotals(proto.totals());
  plan.leaf_buffers.assign(proto.leaf_buffers().begin(),
                           proto.leaf_buffers().end());
  HOIST_RETURN_IF_ERROR(CheckPlanSuits(module, plan));
  return plan;
}

}  // namespace hoist
