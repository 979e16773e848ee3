#include "hoist/passes/target/layout_rules.h"

#include "hoist/hlo/analysis/placement.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"

namespace hoist {

bool TakesAnyLayout(Opcode opcode) {
  switch (opcode) {
    case Opcode::kBroadcast:
    case Opcode::kConstant:
    case Opcode::kConvolution:
    case Opcode::kCopy:
    case Opcode::kDot:
    case Opcode::kDynamicReshape:
    case Opcode::kGather:
    case Opcode::kGetDimensionSize:
    case Opcode::kIota:
    case Opcode::kRaggedDot:
    case Opcode::kReduce:
    case Opcode::kReshape:
    case Opcode::kRng:
    case Opcode::kScaledDot:
    case Opcode::kTranspose:
      return true;
    default:
      return false;
  }
}

bool KeepsDimensionOrder(Instr instr) {
  switch (instr.opcode()) {
    case Opcode::kAllGather:
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart:
    case Opcode::kAllToAll:
    case Opcode::kCholesky:
    case Opcode::kCollectiveBroadcast:
    case Opcode::kCollectivePermute:
    case Opcode::kConcatenate:
    case Opcode::kDynamicSlice:
    case Opcode::kDynamicUpdateSlice:
    case Opcode::kFft:
    case Opcode::kMap:
    case Opcode::kPad:
    case Opcode::kReduceScatter:
    case Opcode::kReduceWindow:
    case Opcode::kReverse:
    case Opcode::kScatter:
    case Opcode::kSelectAndScatter:
    case Opcode::kSetDimensionSize:
    case Opcode::kSlice:
    case Opcode::kSort:
    case Opcode::kTriangularSolve:
      return true;
    default:
      return HasTrait(instr.opcode(), kElementwise) ||
             (IsAnnotation(instr) &&
              !instr.attributes().has(Attr::kOperandLayoutConstraints));
  }
}

bool FixesDimensionOrder(Instr instr) {
  return instr.is(Opcode::kCholesky) || instr.is(Opcode::kFft) ||
         instr.is(Opcode::kTriangularSolve) ||
         HasTrait(instr.opcode(), kBeginsAsync) ||
         instr.attributes().flag(Attr::kConstrainLayout) || instr.pinned();
}

bool IsDeliberateLayout(const Layout& layout) {
  return !layout.tiles.empty() || layout.memory_space != kDefaultMemorySpace ||
         layout.element_size_in_bits != 0 || !layout.splits.empty() ||
         layout.physical_shape;
}

}  // namespace hoist
