// WriteAssignment.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <tuple>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/plan_leaves.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/proto/buffer_assignment.pb.h"
#include "hoist/report/assignment_proto.h"
#include "hoist/support/byte_size.h"

namespace hoist {
namespace {

using Event = HeapSimulatorTraceProto::Event;

void Locate(Instr instr, int64_t leaf, LogicalBufferProto::Location& location) {
  location.set_instruction_name(std::string(instr.name()));
  location.set_instruction_id(instr.index());
  ShapeIndex path;
  LeafShape(instr.shape(), leaf, &path);
  for (const int64_t i : path) location.add_shape_index(i);
}

class Writer {
 public:
  Writer(const Module& module, const BufferPlan& plan)
      : module_(module), plan_(plan) {}

  std::string Write() && {
    AddValues();
    for (const Arena& arena : plan_.arenas) AddSpace(arena.memory_space);
    return proto_.SerializeAsString();
  }

 private:
  void AddValues() {
    for (const PlannedBuffer& buffer : plan_.buffers) {
      LogicalBufferProto& value = *proto_.add_logical_buffers();
      value.set_id(proto_.logical_buffers_size() - 1);
      value.set_size(buffer.size);
      value.set_color(buffer.memory_space);
      Locate(module_.Get(buffer.defined_by), buffer.leaf,
             *value.mutable_defined_at());
    }
    for (const InstrId id : plan_.steps) {
      const Instr instr = module_.Get(id);
      const absl::Span<const int32_t> buffers = plan_.BuffersOf(instr);
      for (int64_t leaf = 0; leaf < std::ssize(buffers); ++leaf) {
        const int32_t b = buffers[leaf];
        if (b == kNoBuffer || (plan_.buffers[b].defined_by == id &&
                               plan_.buffers[b].leaf == leaf)) {
          continue;
        }
        BufferAssignmentProto::BufferAlias& alias =
            *proto_.add_buffer_aliases();
        alias.set_source_buffer_id(b);
        Locate(instr, leaf, *alias.mutable_location());
      }
    }
  }

  BufferAllocationProto* NewAllocation(int64_t space) {
    BufferAllocationProto* allocation = proto_.add_buffer_allocations();
    allocation->set_index(proto_.buffer_allocations_size() - 1);
    allocation->set_color(space);
    return allocation;
  }

  // Cuts the arena wherever no buffer lies across.
  void AddSpace(int64_t space) {
    std::vector<int32_t> order;
    for (int32_t b = 0; b < std::ssize(plan_.buffers); ++b) {
      if (plan_.buffers[b].memory_space == space) order.push_back(b);
    }
    // Empty buffers go first, each to be a piece by itself.
    const auto place = [&](int32_t b) {
      return std::tuple(plan_.buffers[b].size > 0, plan_.buffers[b].offset, b);
    };
    std::sort(order.begin(), order.end(),
              [&](int32_t a, int32_t b) { return place(a) < place(b); });
    BufferAllocationProto* heap = nullptr;
    for (size_t first = 0, next = 0; first < order.size(); first = next) {
      int64_t top = 0;
      bool temporary = true;
      do {
        const PlannedBuffer& buffer = plan_.buffers[order[next++]];
        if (buffer.size > 0) top = std::max(top, buffer.offset + buffer.size);
        temporary = temporary && buffer.kind == BufferKind::kTemporary;
      } while (next < order.size() && plan_.buffers[order[next]].offset < top);
      if (temporary && heap == nullptr) heap = NewAllocation(space);
      AddPiece(absl::MakeSpan(order).subspan(first, next - first),
               temporary ? *heap : *NewAllocation(space));
    }
    if (heap != nullptr) AddTrace(*heap);
  }

  void AddPiece(absl::Span<const int32_t> piece,
                BufferAllocationProto& allocation) const {
    const int64_t shift = RoundUp(allocation.size(), plan_.alignment) -
                          plan_.buffers[piece[0]].offset;
    for (const int32_t b : piece) {
      const PlannedBuffer& buffer = plan_.buffers[b];
      BufferAllocationProto::Assigned& assigned = *allocation.add_assigned();
      assigned.set_logical_buffer_id(b);
      assigned.set_offset(buffer.offset + shift);
      assigned.set_size(buffer.size);
      allocation.set_size(
          std::max(allocation.size(), assigned.offset() + buffer.size));
      if (buffer.live_out) allocation.set_maybe_live_out(true);
      if (buffer.kind == BufferKind::kConstant)
        allocation.set_is_constant(true);
      if (buffer.kind == BufferKind::kParameter &&
          !allocation.is_entry_computation_parameter()) {
        allocation.set_is_entry_computation_parameter(true);
        allocation.set_parameter_number(
            module_.Get(buffer.defined_by).parameter_number());
        *allocation.mutable_parameter_shape_index() =
            proto_.logical_buffers(b).defined_at().shape_index();
      }
    }
    allocation.set_is_parameter_aliased_with_output(
        allocation.is_entry_computation_parameter() &&
        allocation.maybe_live_out());
  }

  void AddTrace(const BufferAllocationProto& heap) {
    // Frees sort first.
    std::vector<std::tuple<int32_t, bool, int64_t>> events;
    for (const BufferAllocationProto::Assigned& assigned : heap.assigned()) {
      const PlannedBuffer& buffer = plan_.buffers[assigned.logical_buffer_id()];
      if (buffer.start == buffer.end) continue;
      events.emplace_back(buffer.start, true, assigned.logical_buffer_id());
      events.emplace_back(buffer.end, false, assigned.logical_buffer_id());
    }
    std::sort(events.begin(), events.end());
    HeapSimulatorTraceProto& trace = *proto_.add_heap_simulator_traces();
    trace.set_whole_module_simulation(true);
    trace.set_buffer_allocation_index(heap.index());
    for (const auto& [step, allocates, b] : events) {
      const Instr instr = module_.Get(plan_.steps[allocates ? step : step - 1]);
      Event& event = *trace.add_events();
      event.set_kind(allocates ? Event::ALLOC : Event::FREE);
      event.set_buffer_id(b);
      event.set_computation_name(std::string(instr.parent().name()));
      event.set_instruction_name(std::string(instr.name()));
    }
  }

  const Module& module_;
  const BufferPlan& plan_;
  BufferAssignmentProto proto_;
};

}  // namespace

std::string WriteAssignment(const Module& module, const BufferPlan& plan) {
  return Writer(module, plan).Write();
}

}  // namespace hoist
