// The explicit-buffer form: a program in which nothing returns a value. Each op
// names the buffers that it reads and writes, results are out-parameters, and
// `alloc` and `dealloc` bound the life of every local. lowering.h makes one
// from a planned module; it can as well be built by hand.

#ifndef HOIST_BUFFER_PROGRAM_H_
#define HOIST_BUFFER_PROGRAM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"

namespace hoist {

// Indices into BufferProgram::buffers and BufferProgram::regions.
using BufferId = int32_t;
using RegionId = int32_t;

struct ProgramBuffer {
  enum class Kind : uint8_t {
    kLocal,     // Lives from an alloc to a dealloc.
    kArgument,  // The caller's, and read-only.
    kDonated,   // An argument that the program may write, free or return.
    kResult,    // An out-parameter.
    kConstant,
    kAlias,  // Another name for what a view or a conditional points it at.
    kToken,  // A token or an opaque handle, which takes no space.
  };

  std::string name;
  Shape shape;
  Kind kind = Kind::kLocal;

  // From a plan, if there was one.
  std::optional<int64_t> offset;
  int64_t size = 0;
  int64_t memory_space = 0;
  // The operand that it is written over, element by element.
  std::optional<BufferId> takes_over;
  // A bitcast sees it, so each op's own layout counts. Any other buffer keeps
  // the layout of `shape`: a module without assigned layouts need not agree
  // with itself on them.
  bool reinterpreted = false;
};

// A buffer, and the shape in which an op sees it.
struct BufferOperand {
  BufferId buffer = 0;
  Shape shape;
  // For an output of an instruction, which leaf of its result this is.
  int32_t leaf = 0;
};

struct BufferOp {
  enum class Kind : uint8_t {
    kAlloc,    // Of its output.
    kDealloc,  // Of its input.
    // Writes all of each output. One that it only updates is an input too.
    kCompute,
    kCopy,  // Each input to its output, all at once.
    kView,  // Points its output, an alias, at its input.
    // Runs the region that its input selects. Its outputs are aliases, which
    // that region's kYield points at its own inputs.
    kConditional,
    kYield,
    // Runs its first region, and while the kTest there finds its input true,
    // the second and the first again.
    kWhile,
    kTest,
    kCall,  // Runs its region.
  };

  Kind kind = Kind::kCompute;
  std::string name;  // What a kCompute does, such as "add".
  std::vector<BufferOperand> inputs;
  std::vector<BufferOperand> outputs;
  std::vector<RegionId> regions;
  // Where it came from. With a `source`, the first inputs are the leaves of
  // that instruction's operands, and any more are only kept alive.
  std::string label;
  std::optional<InstrId> source;
};

struct BufferRegion {
  std::string name;
  std::vector<BufferOp> ops;
};

struct BufferProgram {
  static constexpr RegionId kMain = 0;

  BufferId AddBuffer(std::string buffer_name, Shape shape,
                     ProgramBuffer::Kind kind = ProgramBuffer::Kind::kLocal);
  RegionId AddRegion(std::string region_name);
  // The reference is good until the region next grows.
  BufferOp& Append(RegionId region, BufferOp::Kind kind,
                   const std::vector<BufferId>& inputs,
                   const std::vector<BufferId>& outputs,
                   std::string op_name = "");

  std::vector<ProgramBuffer> buffers;
  std::vector<BufferRegion> regions = {{.name = "main"}};
  // The signature, a leaf at a time. A donated argument may be in both lists.
  std::vector<BufferOperand> arguments;
  std::vector<BufferOperand> results;
  // Ops that fill the constants before the program starts.
  std::vector<BufferOp> constants;
};

// Whether every id is in range, the regions form a tree, each op has the
// operands and regions of its kind, and nothing read-only is written or freed.
absl::Status CheckStructure(const BufferProgram& program);

// For a program that passes CheckStructure.
std::string PrintBufferProgram(const BufferProgram& program);

}  // namespace hoist

#endif  // HOIST_BUFFER_PROGRAM_H_
