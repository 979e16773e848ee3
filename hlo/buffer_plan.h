// Where every array of a scheduled module lives, and when: plain data that is
// enough to run the module in one arena for each memory space, and to explain
// what fills it. passes/memory/buffer_assignment.h makes one.
//
// THE TIMELINE. The entry computation, and whatever a while, conditional or
// call on the timeline runs, are laid out in one list of steps, an instruction
// to a step, parameters included. Each such computation has one caller, and its
// steps come just before that caller's own: for a while the condition's and
// then the body's, for a conditional each branch's in turn. Other callees (of
// fusions, reducers, custom calls and async starts) are part of their caller's
// step and have no buffers.
//
// WHAT A STEP DOES. Buffers belong to leaves; tuples and tokens take no space.
//  - An entry parameter or a constant is in its buffer before step 0.
//  - tuple, get-tuple-element, bitcast, opt-barrier, add-dependency, domain and
//    the copy of a tuple move no bytes: each leaf has its source's buffer.
//  - Nor do call, conditional and while. A callee's parameters have the buffers
//    of its operands. The root of a called computation, and of every branch,
//    has the buffers of its caller. A while, its operand, both its parameters
//    and its body's root all have the same buffers.
//  - An async start writes its result at once, and its operands stay live and
//    unwritten until the done. The leaves of a start (or send) that repeat its
//    operands have their buffers. An update or a done moves no bytes.
//  - Anything else reads its operands' buffers and writes its own. Those are
//  apart
//    from the operands', but for two cases:
//     1. In place. dynamic-update-slice, scatter, a fusion that ends in one,
//     and
//        output_to_operand_aliasing always have the target operand's buffer.
//     2. Element by element. A result may lie exactly where an operand of the
//     same
//        size does that is not read again (analysis/in_place.h says which ops):
//        in another buffer that `takes_over`, or in the same one if that is
//        loop state or a branch's result.

#ifndef HOIST_HLO_BUFFER_PLAN_H_
#define HOIST_HLO_BUFFER_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/module.h"

namespace hoist {

inline constexpr int32_t kNoBuffer = -1;

enum class BufferKind : uint8_t {
  kParameter,  // Of the entry computation. Read-only unless donated.
  kConstant,   // Read-only.
  kOutput,
  kTemporary,
};

struct PlannedBuffer {
  BufferKind kind = BufferKind::kTemporary;
  // A parameter whose space is the program's to reuse. The output that aliases
  // it has its offset: as the same buffer, or as a later one.
  bool donated = false;
  // It holds a result at the end: every kOutput, and some donated parameters.
  bool live_out = false;
  // The first instruction on the timeline to define it, and which of its
  // leaves.
  InstrId defined_by{};
  int32_t leaf = 0;
  int64_t size = 0;  // Not rounded up to the alignment.
  int64_t memory_space = 0;
  int64_t offset = 0;  // In the arena of its memory space.
  // It is live in steps [start, end). Buffers whose lives overlap share no
  // byte. What a loop reads from outside lives through the while's own step.
  int32_t start = 0;
  int32_t end = 0;
  // The buffer at the same offset that step `start` reads as it writes this
  // one. That buffer's `end` is this one's `start`, though it is read in that
  // step.
  int32_t takes_over = kNoBuffer;
};

// Counted as XLA counts: the padding after parameters and constants, which are
// allocations of their own at run time, is left out.
struct MemoryTotals {
  int64_t parameter_bytes = 0;
  int64_t constant_bytes = 0;
  int64_t output_bytes = 0;  // Those in donated parameters too.
  // What is needed beyond parameters, constants and outputs. Temporaries also
  // use an output's space before it is written, and a donated parameter's.
  int64_t temp_bytes = 0;
  int64_t total_bytes = 0;
  // No choice of offsets for these lives gives a smaller total.
  int64_t lower_bound_bytes = 0;

  int64_t working_bytes() const {
    return total_bytes - parameter_bytes - constant_bytes;
  }
};

struct Arena {
  int64_t memory_space = 0;
  int64_t size = 0;  // Every buffer's offset + size is at most this.
  MemoryTotals totals;
  int32_t peak_step = 0;  // The first at which the most bytes are live.
  int64_t peak_bytes =
      0;  // Their sizes' sum, parameters and constants included.
};

// Holds ids, so it suits the module it was made for and any copy, until an
// edit.
struct BufferPlan {
  static constexpr int32_t kNoStep = -1;

  int64_t alignment = 64;  // Of every offset.
  std::vector<InstrId> steps;
  std::vector<PlannedBuffer> buffers;
  std::vector<Arena> arenas;  // By memory space; the first is always space 0.
  MemoryTotals totals;        // Of all arenas.

  // By Instr::index(): its step, and where its leaves start in leaf_buffers.
  // Instructions that forward a value may share entries.
  std::vector<int32_t> step_of;
  std::vector<uint32_t> first_leaf;
  std::vector<int32_t> leaf_buffers;

  // kNoStep for an instruction that is not on the timeline.
  int32_t StepOf(Instr instr) const { return step_of[instr.index()]; }
  // For an instruction on the timeline, an index into `buffers` for each leaf
  // of its shape; kNoBuffer for a token.
  absl::Span<const int32_t> BuffersOf(Instr instr) const {
    return {leaf_buffers.data() + first_leaf[instr.index()],
            static_cast<size_t>(instr.shape().leaf_count())};
  }
};

}  // namespace hoist

#endif  // HOIST_HLO_BUFFER_PLAN_H_
