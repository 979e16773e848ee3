// Internal. The ops that make arrays from arrays, on one device.

#ifndef HOIST_HLO_EVALUATOR_KERNELS_H_
#define HOIST_HLO_EVALUATOR_KERNELS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/scalar_function.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {

// What a kernel may ask of the interpreter.
class Callees {
 public:
  virtual ~Callees() = default;

  virtual absl::StatusOr<Literal> Call(Computation body,
                                       std::vector<Literal> arguments) = 0;
  // With `accumulates`, its results have the types of its first parameters.
  virtual ScalarFunction& FunctionOf(Computation body, bool accumulates) = 0;
};

// One run of one instruction. A kernel may consume the operands, and may return
// floats of another width than `shape` has: the interpreter converts them.
struct KernelCall {
  const Attributes& attributes() const { return instr.attributes(); }
  DimSpan ints(Attr key) const { return attributes().ints(key); }

  Instr instr;
  Shape shape;  // The instruction's, with dynamic dimensions as they are now.
  absl::Span<Literal> operands;
  Callees& callees;
};

// Handles dynamic dimensions, and picks one of the kernels below.
absl::StatusOr<Literal> RunKernel(const KernelCall& call);
// The same for static shapes only.
absl::StatusOr<Literal> RunStaticKernel(const KernelCall& call);
// The part of an array that its dynamic sizes cover, with a static shape.
Literal WithoutPadding(const Literal& array);
// The reverse: `bounded` is at least as large in every dimension.
Literal WithPadding(const Literal& array, Shape bounded);

// What running an instruction costs, in the units of EvalOptions::max_work,
// without the callees that the interpreter runs.
int64_t WorkOf(Instr instr);

// One array as it is, or several as a tuple, whichever `shape` is.
Literal OneOrTuple(std::vector<Literal> arrays, Shape shape);
inline Shape FirstArrayOf(Shape shape) {
  return shape.is_tuple() ? shape.element(0) : shape;
}

// movement.cc
Literal Iota(const KernelCall& call);
Literal Broadcast(const KernelCall& call);
Literal Slice(const KernelCall& call);
Literal Reverse(const KernelCall& call);
Literal Pad(const KernelCall& call);
Literal DynamicSlice(const KernelCall& call);
Literal DynamicUpdateSlice(const KernelCall& call);
Literal Concatenated(absl::Span<const Literal> parts, int64_t dimension,
                     ElementType type);
absl::StatusOr<Literal> Bitcast(const KernelCall& call);
absl::StatusOr<Literal> BitcastConvert(const KernelCall& call);
// The start nearest to `indices` at which a box of `sizes` lies inside `dims`.
Dims ClampedStart(absl::Span<const Literal> indices, DimSpan dims,
                  DimSpan sizes);

// gather_scatter.cc
Literal Gather(const KernelCall& call);
absl::StatusOr<Literal> Scatter(const KernelCall& call);

// reductions.cc
absl::StatusOr<Literal> Map(const KernelCall& call);
absl::StatusOr<Literal> Reduce(const KernelCall& call);
absl::StatusOr<Literal> ReduceWindow(const KernelCall& call);
absl::StatusOr<Literal> SelectAndScatter(const KernelCall& call);
absl::StatusOr<Literal> Scan(const KernelCall& call);

// sorting.cc
absl::StatusOr<Literal> Sort(const KernelCall& call);
Literal TopK(const Literal& array, Shape shape, bool largest);

// contractions.cc
Literal Dot(const KernelCall& call);
absl::StatusOr<Literal> ScaledDot(const KernelCall& call);
absl::StatusOr<Literal> RaggedDot(const KernelCall& call);
absl::StatusOr<Literal> Convolution(const KernelCall& call);

// linear_algebra.cc
Literal Cholesky(const KernelCall& call);
Literal TriangularSolve(const KernelCall& call);
Literal Fft(const KernelCall& call);

// batch_norm.cc
Literal BatchNorm(const KernelCall& call);

// random_bits.cc
absl::StatusOr<Literal> RandomBits(const KernelCall& call);

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_KERNELS_H_
