// The shape that an op gives to its result.

#ifndef HOIST_HLO_VERIFIER_SHAPE_INFERENCE_H_
#define HOIST_HLO_VERIFIER_SHAPE_INFERENCE_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/module.h"

namespace hoist {

struct ShapeQuery {
  Opcode opcode = Opcode::kUnknown;
  absl::Span<const Shape> operands;
  const Attributes* attributes = nullptr;
  absl::Span<const Computation> callees;
  int tuple_index = 0;
  // The shape that was written, if one was. Some ops need it: a reshape takes
  // its dimensions from it, and a dot its element type.
  Shape declared;
};

// Fails if operands or attributes do not suit the op, or if the op needs a
// declared shape and has none. Safe on any input. The message is not located.
absl::StatusOr<Shape> InferShape(const ShapeQuery& query);

}  // namespace hoist

#endif  // HOIST_HLO_VERIFIER_SHAPE_INFERENCE_H_
