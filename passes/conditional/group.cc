#include "hoist/passes/conditional/group.h"

#include <cstdint>

#include "absl/algorithm/container.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"

namespace hoist {
namespace {

constexpr int64_t kSmallConstantBytes = 1024;

bool IsUntied(Instr instr) {
  return !instr.pinned() && !instr.has_control_edges();
}

bool IsSmallConstant(Instr instr) {
  return instr.literal() != nullptr && instr.shape().is_array() &&
         instr.shape().byte_size() <= kSmallConstantBytes && IsUntied(instr);
}

}  // namespace

int64_t Group::MoveCount() const {
  return absl::c_count_if(nodes, [](const GroupNode& node) {
    return node.role == GroupNode::kMoves && !node.instr().is(Opcode::kTuple) &&
           !node.instr().is(Opcode::kGetTupleElement);
  });
}

bool IsFreeToCopy(Instr instr) {
  if (instr.is(Opcode::kBroadcast)) {
    return IsUntied(instr) && IsSmallConstant(instr.operand(0));
  }
  return instr.is(Opcode::kIota) ? IsUntied(instr) : IsSmallConstant(instr);
}

}  // namespace hoist
