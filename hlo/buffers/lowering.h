// From a planned module to the explicit-buffer form.

#ifndef HOIST_LOWERING_H_
#define HOIST_LOWERING_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/buffer_program.h"
#include "hoist/hlo/module.h"

namespace hoist {

// One instruction to be lowered: append to `region` the ops that fill
// `outputs`. Scratch buffers may be added; placement allocates and frees them.
struct LoweringSite {
  Instr instr;
  std::vector<BufferId> inputs;   // The leaves of its operands.
  std::vector<BufferId> outputs;  // The leaves that it writes.
  BufferProgram& program;
  RegionId region;
};

using OpLowering = std::function<absl::Status(const LoweringSite&)>;

// By custom-call target, or by opcode as it is spelt in text, known or not.
// Control flow and what moves no bytes always keep the built-in lowering.
using OpLowerings = absl::flat_hash_map<std::string, OpLowering>;

// Buffer i of the plan is buffer i of the program. Allocs and deallocs are
// placed from the uses, not from the lives that the plan states.
absl::StatusOr<BufferProgram> LowerToBuffers(const Module& module,
                                             const BufferPlan& plan,
                                             const OpLowerings& lowerings = {});

}  // namespace hoist

#endif  // HOIST_LOWERING_H_
