// Internal. A computation laid out for the interpreter: steps in order, which
// read earlier steps by number and say when a value is last needed.

#ifndef HOIST_HLO_EVALUATOR_PROGRAM_H_
#define HOIST_HLO_EVALUATOR_PROGRAM_H_

#include <cstdint>
#include <vector>

#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {

struct Program {
  struct Read {
    uint32_t step;
    bool is_last;
  };
  struct Step {
    Instr instr;
    uint32_t first_read;  // Its operands, then its control predecessors.
    uint32_t predecessor_count;
    bool is_read;
    int64_t work;
    int64_t bytes;  // What its value is charged while it lives.
  };

  explicit Program(Computation body);

  std::vector<Step> steps;
  std::vector<Read> reads;
  uint32_t root = 0;
  bool has_control_edges = false;
  Instr without_literal;  // The first for which HasNoLiteral holds, if any.
};

// Bytes that a literal of the shape takes. Saturates.
int64_t LiteralBytes(Shape shape);
// Whether it has an unbounded dimension or a buffer type, which no literal has.
bool HasNoLiteral(Shape shape);

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_PROGRAM_H_
