#include "hoist/cost_model/fusibility.h"

namespace hoist {

bool FusesIntoUsers(Instr producer) {
  switch (producer.opcode()) {
    case Opcode::kBitcast:
    case Opcode::kBroadcast:
    case Opcode::kConcatenate:
    case Opcode::kDynamicSlice:
    case Opcode::kGather:
    case Opcode::kIota:
    case Opcode::kPad:
    case Opcode::kReshape:
    case Opcode::kReverse:
    case Opcode::kSlice:
    case Opcode::kTranspose:
      return true;
    default:
      return producer.is_elementwise() && producer.shape().is_array();
  }
}

bool FusesOperands(Instr consumer) {
  return FusesIntoUsers(consumer) || consumer.is(Opcode::kReduce) ||
         consumer.is(Opcode::kReduceWindow) ||
         consumer.is(Opcode::kDynamicUpdateSlice);
}

}  // namespace hoist
