// Dynamic dimensions. An op runs on the parts of its operands that their sizes
// cover, and its result is padded back to the bounds.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/shape_inference.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

Dims SizesOf(const Literal& array) {
  Dims sizes;
  for (int i = 0; i < array.shape().rank(); ++i)
    sizes.push_back(array.dynamic_size(i));
  return sizes;
}

// The bytes of `array`, which has the bounds of `shape`, with these sizes.
Literal WithSizes(const Literal& array, Shape shape, DimSpan sizes) {
  Literal result = array.WithShape(shape.WithType(array.type()));
  for (int i = 0; i < shape.rank(); ++i) {
    if (shape.is_dynamic(i))
      result.set_dynamic_size(i,
                              std::clamp<int64_t>(sizes[i], 0, shape.dim(i)));
  }
  return result;
}

Shape AtBounds(Shape shape) {
  std::vector<Shape> leaves = shape.Leaves();
  for (Shape& leaf : leaves) {
    if (leaf.is_array()) leaf = Shape::Array(leaf.type(), leaf.dims());
  }
  return shape.WithLeaves(leaves);
}

bool Fits(Shape shape, Shape bounded) {
  const std::vector<Shape> leaves = shape.Leaves();
  const std::vector<Shape> bounds = bounded.Leaves();
  return absl::c_equal(leaves, bounds, [](Shape leaf, Shape bound) {
    return leaf.is_array() && absl::c_equal(leaf.dims(), bound.dims(),
                                            [](int64_t size, int64_t most) {
                                              return size <= most;
                                            });
  });
}

// Dimensions fall into groups whose bounds have equal products on both sides.
// The dynamic one of a group takes up what its operand's group has lost.
Shape ReshapedShape(const KernelCall& call) {
  const Shape from = call.operands[0].shape();
  const Dims sizes = SizesOf(call.operands[0]);
  Dims dims = Joined(call.shape.dims(), {});
  if (from.element_count() == 0) return AtBounds(call.shape);
  for (int i = 0, j = 0; j < dims.size();) {
    const int first = j;
    int64_t from_bound = 1, from_size = 1, to_bound = dims[j++];
    while (from_bound != to_bound) {
      if (from_bound < to_bound && i < from.rank()) {
        from_bound *= from.dim(i);
        from_size *= sizes[i++];
      } else if (from_bound > to_bound && j < dims.size()) {
        to_bound *= dims[j++];
      } else {
        return Shape();
      }
    }
    for (int k = first; k < j; ++k) {
      if (!call.shape.is_dynamic(k)) continue;
      dims[k] = from_size / (to_bound / dims[k]);
      break;
    }
  }
  return Product(dims) == Product(sizes) ? Shape::Array(call.shape.type(), dims)
                                         : Shape();
}

// The result's shape for operands of these sizes; none if they do not suit.
Shape CurrentShape(const KernelCall& call, absl::Span<const Literal> trimmed) {
  if (call.instr.is(Opcode::kReshape)) return ReshapedShape(call);
  if (call.instr.is(Opcode::kBitcast) || trimmed.empty()) return Shape();
  if (call.instr.is(Opcode::kBroadcast)) {
    Dims dims = Joined(call.shape.dims(), {});
    const Shape from = call.operands[0].shape();
    for (int i = 0; i < from.rank(); ++i) {
      if (from.is_dynamic(i))
        dims[call.instr.dimensions()[i]] = trimmed[0].shape().dim(i);
    }
    return Shape::Array(call.shape.type(), dims);
  }
  std::vector<Shape> shapes;
  for (const Literal& operand : trimmed) shapes.push_back(operand.shape());
  const std::vector<Computation> callees = call.instr.callees();
  const absl::StatusOr<Shape> inferred =
      InferShape({.opcode = call.instr.opcode(),
                  .operands = shapes,
                  .attributes = &call.attributes(),
                  .callees = callees,
                  .declared = AtBounds(call.shape)});
  return inferred.ok() ? *inferred : Shape();
}

// The least of the operands' dynamic sizes, where 1 gives way to any other.
int64_t CommonSize(const KernelCall& call, int dimension) {
  std::optional<int64_t> common;
  for (const Literal& operand : call.operands) {
    if (dimension >= operand.shape().rank() ||
        !operand.shape().is_dynamic(dimension))
      continue;
    const int64_t size = operand.dynamic_size(dimension);
    if (!common || *common == 1 || (size != 1 && size < *common)) common = size;
  }
  return common.value_or(call.shape.dim(dimension));
}

// Repeats the array along each dynamic dimension of size 1 that should be
// longer.
void Stretch(Literal& array, DimSpan sizes) {
  const Shape shape = array.shape();
  if (shape.is_static() || shape.rank() != sizes.size()) return;
  const Dims dense = RowMajorStrides(shape.dims());
  Dims strides = dense;
  for (int i = 0; i < shape.rank(); ++i) {
    if (array.dynamic_size(i) == 1 && sizes[i] > 1) strides[i] = 0;
  }
  if (strides != dense) array = ReadStrided(array, 0, strides, shape);
}

// Padding is computed with the rest.
absl::StatusOr<Literal> RunElementwise(const KernelCall& call) {
  Dims sizes;
  for (int i = 0; i < call.shape.rank(); ++i)
    sizes.push_back(CommonSize(call, i));
  for (Literal& operand : call.operands) Stretch(operand, sizes);
  HOIST_ASSIGN_OR_RETURN(const Literal result, RunStaticKernel(call));
  return WithSizes(result, call.shape, sizes);
}

absl::StatusOr<Literal> DynamicReshape(const KernelCall& call) {
  Dims sizes;
  for (int i = 0; i < call.shape.rank(); ++i) {
    sizes.push_back(call.shape.is_dynamic(i)
                        ? std::clamp<int64_t>(IndexAt(call.operands[i + 1], 0),
                                              0, call.shape.dim(i))
                        : call.shape.dim(i));
  }
  // Sizes that disagree with the operand's cut it short or extend it with
  // zeros.
  const Literal source = WithoutPadding(call.operands[0]);
  Literal result = Literal::Zeros(Shape::Array(source.type(), sizes));
  ConvertElements(source.type(), source.bytes(),
                  std::min(source.element_count(), result.element_count()),
                  source.type(), result.mutable_bytes());
  return WithPadding(result, call.shape);
}

absl::StatusOr<Literal> RunOnCurrentSizes(const KernelCall& call) {
  std::vector<Literal> trimmed;
  for (const Literal& operand : call.operands)
    trimmed.push_back(WithoutPadding(operand));
  const Shape current = CurrentShape(call, trimmed);
  if (!current || !Fits(current, call.shape)) {
    // Such as a slice that reaches into the padding: all of it takes part.
    return RunStaticKernel(call);
  }
  HOIST_ASSIGN_OR_RETURN(
      const Literal result,
      RunStaticKernel(
          {call.instr, current, absl::MakeSpan(trimmed), call.callees}));
  std::vector<Literal> leaves = result.Leaves();
  const std::vector<Shape> bounds = call.shape.Leaves();
  for (size_t i = 0; i < leaves.size(); ++i)
    leaves[i] = WithPadding(leaves[i], bounds[i]);
  return OneOrTuple(std::move(leaves), call.shape);
}

}  // namespace

Literal WithoutPadding(const Literal& array) {
  if (array.shape().is_static() || !array.shape().is_array()) return array;
  return Sliced(array, Dims(array.shape().rank()), SizesOf(array));
}

Literal WithPadding(const Literal& array, Shape bounded) {
  Literal result = Literal::Zeros(Shape::Array(array.type(), bounded.dims()));
  Paste(array, Dims(bounded.rank()), result);
  return WithSizes(result, bounded, array.shape().dims());
}

absl::StatusOr<Literal> RunKernel(const KernelCall& call) {
  switch (call.instr.opcode()) {
    case Opcode::kGetDimensionSize:
      return Literal::FromInt(
          call.shape.type(),
          call.operands[0].dynamic_size(call.instr.dimensions()[0]));
    case Opcode::kSetDimensionSize: {
      Dims sizes = SizesOf(call.operands[0]);
      sizes[call.instr.dimensions()[0]] = IndexAt(call.operands[1], 0);
      return WithSizes(call.operands[0], call.shape, sizes);
    }
    case Opcode::kDynamicReshape:
      return DynamicReshape(call);
    default:
      break;
  }
  bool is_static = call.shape.is_static();
  for (const Literal& operand : call.operands)
    is_static &= operand.shape().is_static();
  if (is_static) return RunStaticKernel(call);
  if (call.instr.is_elementwise() && call.shape.is_array())
    return RunElementwise(call);
  return RunOnCurrentSizes(call);
}

}  // namespace hoist::internal
