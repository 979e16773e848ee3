// Patterns over instructions:
//
//   Instr x;
//   if (Match(instr, m::Op(Opcode::kNegate, {m::Op(Opcode::kNegate,
//   {m::Any(&x)})})))
//
// A pattern borrows its parts and allocates nothing, so write it inside the
// call.

#ifndef HOIST_HLO_MATCH_H_
#define HOIST_HLO_MATCH_H_

#include <initializer_list>
#include <optional>

#include "hoist/hlo/module.h"

namespace hoist {

struct Pattern {
  std::optional<Opcode> opcode;
  // None listed: any operands.
  const Pattern* operands = nullptr;
  int operand_count = 0;
  bool either_order = false;
  int tuple_index = -1;
  Instr same_as;
  Instr* capture = nullptr;
};

// Captures may be written even if the match fails.
bool Match(Instr instr, const Pattern& pattern);

namespace m {

inline Pattern Any(Instr* capture = nullptr) { return {.capture = capture}; }
inline Pattern Is(Instr instr) { return {.same_as = instr}; }
inline Pattern Op(Opcode opcode, std::initializer_list<Pattern> operands = {},
                  Instr* capture = nullptr) {
  return {.opcode = opcode,
          .operands = operands.begin(),
          .operand_count = static_cast<int>(operands.size()),
          .capture = capture};
}
// Two operands, in either order.
inline Pattern Commuted(Opcode opcode, std::initializer_list<Pattern> operands,
                        Instr* capture = nullptr) {
  Pattern pattern = Op(opcode, operands, capture);
  pattern.either_order = true;
  return pattern;
}
inline Pattern Constant(Instr* capture = nullptr) {
  return Op(Opcode::kConstant, {}, capture);
}
// An index of -1 is any.
inline Pattern Element(const Pattern& tuple, int index = -1) {
  return {.opcode = Opcode::kGetTupleElement,
          .operands = &tuple,
          .operand_count = 1,
          .tuple_index = index};
}

}  // namespace m
}  // namespace hoist

#endif  // HOIST_HLO_MATCH_H_
