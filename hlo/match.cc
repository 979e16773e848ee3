#include "hoist/hlo/match.h"

namespace hoist {
namespace {

bool MatchOperands(Instr instr, const Pattern& pattern, bool reversed) {
  for (int i = 0; i < pattern.operand_count; ++i) {
    if (!Match(instr.operand(reversed ? pattern.operand_count - 1 - i : i),
               pattern.operands[i]))
      return false;
  }
  return true;
}

}  // namespace

bool Match(Instr instr, const Pattern& pattern) {
  if (pattern.opcode && !instr.is(*pattern.opcode)) return false;
  if (pattern.same_as && instr != pattern.same_as) return false;
  if (pattern.tuple_index >= 0 && instr.tuple_index() != pattern.tuple_index)
    return false;
  if (pattern.operand_count > 0 &&
      instr.operand_count() != pattern.operand_count)
    return false;
  if (!MatchOperands(instr, pattern, false) &&
      !(pattern.either_order && MatchOperands(instr, pattern, true)))
    return false;
  if (pattern.capture != nullptr) *pattern.capture = instr;
  return true;
}

}  // namespace hoist
