// ReadAssignment.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/proto/buffer_assignment.pb.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/report/assignment_proto.h"
#include "hoist/tools/report/memory_account.h"

namespace hoist {
namespace {

using Location = LogicalBufferProto::Location;

absl::Status Malformed() {
  return absl::InvalidArgumentError(
      "the file's buffer assignment is malformed: its sizes do not add up");
}

void Count(const BufferAllocationProto& allocation, MemoryTotals& totals) {
  const int64_t size = allocation.size();
  const bool given =
      allocation.is_entry_computation_parameter() || allocation.is_constant();
  if (allocation.is_entry_computation_parameter())
    totals.parameter_bytes += size;
  if (allocation.is_constant()) totals.constant_bytes += size;
  if (allocation.maybe_live_out()) totals.output_bytes += size;
  if (!given && !allocation.maybe_live_out() && !allocation.is_thread_local()) {
    totals.temp_bytes += size;
  }
  totals.total_bytes += size;
}

class Reader {
 public:
  Reader(const Module& module, const BufferAssignmentProto& proto)
      : module_(module),
        proto_(proto),
        step_of_(module, BufferPlan::kNoStep),
        last_read_(module, BufferPlan::kNoStep),
        laid_out_(module) {}

  absl::StatusOr<BufferPlan> Read(bool totals_only) && {
    if (!totals_only) {
      LayOut(module_.entry());
      FindValues();
    }
    std::map<int64_t, Arena> arenas = {{0, {}}};
    int64_t all_bytes = 0;
    for (const BufferAllocationProto& allocation :
         proto_.buffer_allocations()) {
      if (allocation.size() < 0) return Malformed();
      all_bytes = SaturatingAdd(all_bytes, allocation.size());
      if (all_bytes > kMaxArrayBytes) return Malformed();
      Arena& arena = arenas[allocation.color()];
      arena.memory_space = allocation.color();
      HOIST_RETURN_IF_ERROR(AddBuffers(allocation, arena.size));
      arena.size += allocation.size();
      Count(allocation, arena.totals);
      Count(allocation, plan_.totals);
    }
    for (auto& [space, arena] : arenas) {
      const std::vector<int64_t> live = LiveBytesByStep(plan_, space);
      if (const auto peak = std::max_element(live.begin(), live.end());
          peak != live.end()) {
        arena.peak_step = static_cast<int32_t>(peak - live.begin());
        arena.peak_bytes = *peak;
      }
      plan_.arenas.push_back(arena);
    }
    return std::move(plan_);
  }

 private:
  int32_t step_count() const {
    return static_cast<int32_t>(plan_.steps.size());
  }

  void LayOut(Computation computation) {
    if (std::exchange(laid_out_[computation], 1) != 0) return;
    for (const Instr instr : computation.instructions()) {
      if (HasTrait(instr.opcode(), kControlFlow)) {
        std::vector<Computation> callees = instr.callees();
        if (instr.is(Opcode::kWhile)) std::swap(callees[0], callees[1]);
        for (const Computation callee : callees) LayOut(callee);
      }
      step_of_[instr] = step_count();
      // These read no array. What they pass on is among the proto's aliases.
      if (!instr.is(Opcode::kTuple) && !instr.is(Opcode::kGetTupleElement)) {
        for (const Instr operand : instr.operands()) {
          last_read_[operand] = step_count();
        }
      }
      plan_.steps.push_back(instr.id());
    }
  }

  // None unless it is on the timeline.
  Instr InstrAt(const Location& location) const {
    const int64_t id = location.instruction_id();
    if (id < 0 || id >= module_.instruction_limit()) return {};
    const Instr instr = module_.Get(static_cast<InstrId>(id));
    return step_of_[instr] == BufferPlan::kNoStep ? Instr() : instr;
  }

  void Extend(PlannedBuffer& value, Instr holder) const {
    value.end =
        std::max({value.end, step_of_[holder] + 1, last_read_[holder] + 1});
    if (holder == module_.entry().root()) {
      value.live_out = true;
      value.end = step_count();
    }
  }

  void FindValues() {
    for (const LogicalBufferProto& logical : proto_.logical_buffers()) {
      const Instr instr = InstrAt(logical.defined_at());
      if (!instr) continue;
      const ShapeIndex index(logical.defined_at().shape_index().begin(),
                             logical.defined_at().shape_index().end());
      const Shape shape = instr.shape().At(index);
      if (!shape || !shape.is_array())
        continue;  // A tuple's table of pointers.
      PlannedBuffer& value = values_[logical.id()];
      value = {.defined_by = instr.id(),
               .leaf = static_cast<int32_t>(instr.shape().FirstLeafAt(index)),
               .start = step_of_[instr]};
      Extend(value, instr);
    }
    for (const auto& alias : proto_.buffer_aliases()) {
      const auto value = values_.find(alias.source_buffer_id());
      const Instr holder = InstrAt(alias.location());
      if (holder && value != values_.end()) Extend(value->second, holder);
    }
  }

  void Classify(const BufferAllocationProto& allocation,
                PlannedBuffer& buffer) const {
    const Instr instr = module_.Get(buffer.defined_by);
    if (instr.is(Opcode::kParameter) && instr.parent().is_entry()) {
      buffer.kind = BufferKind::kParameter;
      buffer.donated = allocation.assigned_size() > 1;
    } else if (allocation.is_constant()) {
      buffer.kind = BufferKind::kConstant;
    } else {
      if (buffer.live_out) buffer.kind = BufferKind::kOutput;
      return;
    }
    buffer.start = 0;
    if (!buffer.donated) buffer.end = step_count();
  }

  absl::Status AddBuffers(const BufferAllocationProto& allocation,
                          int64_t base) {
    std::vector<PlannedBuffer> buffers;
    for (const BufferAllocationProto::Assigned& assigned :
         allocation.assigned()) {
      if (assigned.offset() < 0 || assigned.size() < 0 ||
          assigned.size() > allocation.size() - assigned.offset()) {
        return Malformed();
      }
      const auto value = values_.find(assigned.logical_buffer_id());
      if (value == values_.end()) continue;
      PlannedBuffer& buffer = buffers.emplace_back(value->second);
      buffer.size = assigned.size();
      buffer.offset = base + assigned.offset();
      buffer.memory_space = allocation.color();
      Classify(allocation, buffer);
    }
    // Of values in one place, such as a loop's state, each ends the one before.
    std::stable_sort(buffers.begin(), buffers.end(), [](auto& a, auto& b) {
      return std::tie(a.offset, a.start) < std::tie(b.offset, b.start);
    });
    for (size_t i = 1; i < buffers.size(); ++i) {
      PlannedBuffer& before = buffers[i - 1];
      if (before.offset != buffers[i].offset || before.end <= buffers[i].start)
        continue;
      buffers[i].end = std::max(buffers[i].end, before.end);
      before.end = buffers[i].start;
    }
    plan_.buffers.insert(plan_.buffers.end(), buffers.begin(), buffers.end());
    return absl::OkStatus();
  }

  const Module& module_;
  const BufferAssignmentProto& proto_;
  InstrMap<int32_t> step_of_;
  InstrMap<int32_t> last_read_;
  ComputationMap<uint8_t> laid_out_;
  absl::flat_hash_map<int64_t, PlannedBuffer> values_;  // By XLA's id.
  BufferPlan plan_;
};

}  // namespace

absl::StatusOr<MemoryAccount> ReadAssignment(const Module& module,
                                             absl::string_view serialized,
                                             bool totals_only) {
  BufferAssignmentProto proto;
  if (!proto.ParseFromArray(serialized.data(),
                            static_cast<int>(serialized.size()))) {
    return Malformed();
  }
  HOIST_ASSIGN_OR_RETURN(const BufferPlan plan,
                         Reader(module, proto).Read(totals_only));
  return AccountFor(module, plan, /*padded=*/true);
}

}  // namespace hoist
