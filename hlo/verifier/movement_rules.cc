// Shape rules of the ops that rearrange elements by their attributes alone.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/hlo/verifier/shape_inference.h"
#include "hoist/hlo/verifier/shape_rules.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

absl::Status RequireSizeOperand(const ShapeQuery& op, int64_t i) {
  HOIST_REQUIRE(IsScalarOf(op.operands[i], ElementType::kS32),
                "expected operand ", i, " to be s32[], found ", op.operands[i]);
  return absl::OkStatus();
}

// The declared dimensions, if they hold the operand's elements.
ShapeOr Reshaped(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclaredArray(op));
  const Shape operand = op.operands[0];
  HOIST_REQUIRE(operand.element_count() == op.declared.element_count() ||
                    IsUnbounded(operand) || IsUnbounded(op.declared),
                "expected a result of ", operand.element_count(),
                " elements, as ", operand, " has, found ", op.declared);
  return Retyped(op.declared, operand.type());
}

}  // namespace

ShapeOr IotaShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclaredArray(op));
  const int64_t dimension = op.attributes->integer(Attr::kIotaDimension);
  HOIST_REQUIRE(dimension >= 0 && dimension < op.declared.rank(),
                "expected iota_dimension to be a dimension of ", op.declared,
                ", found ", dimension);
  HOIST_REQUIRE(op.declared.type() != ElementType::kPred,
                "expected numeric elements, found ", op.declared);
  return op.declared;
}

ShapeOr BroadcastShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclaredArray(op));
  const Shape operand = op.operands[0];
  const Ints mapping = op.attributes->ints(Attr::kDimensions);
  HOIST_REQUIRE(mapping.size() == operand.rank(),
                "expected dimensions to have an entry for each dimension of ",
                operand, ", found ", mapping);
  HOIST_RETURN_IF_ERROR(
      RequireDistinctDims("dimensions", mapping, op.declared.rank()));
  for (int i = 0; i < operand.rank(); ++i) {
    HOIST_REQUIRE(SizesFit(operand.dim(i), op.declared.dim(mapping[i])),
                  "expected result dimension ", mapping[i], " to be ",
                  operand.dim(i), ", as in ", operand, ", found ", op.declared);
  }
  return Retyped(op.declared, operand.type());
}

ShapeOr ConcatenateShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  const Shape first = op.operands[0];
  HOIST_ASSIGN_OR_RETURN(const int64_t along, SoleDimension(op, first.rank()));
  ElementType type = first.type();
  DimsBuilder dims(first);
  Wide total = 0;
  bool unbounded = false;
  bool dynamic = false;
  for (const Shape operand : op.operands) {
    bool fits =
        TypesMix(type, operand.type()) && operand.rank() == first.rank();
    for (int i = 0; fits && i < first.rank(); ++i) {
      fits = i == along || SizesFit(first.dim(i), operand.dim(i));
    }
    HOIST_REQUIRE(fits, "expected operands that differ only in dimension ",
                  along, ", found ", first, " and ", operand);
    type = WiderType(type, operand.type());
    total += operand.dim(along);
    unbounded |= operand.dim(along) == kUnboundedSize;
    dynamic |= operand.is_dynamic(along);
  }
  dims.Set(along, unbounded ? kUnboundedSize : total, dynamic);
  return dims.Build(type);
}

ShapeOr ReshapeShape(const ShapeQuery& op) {
  HOIST_ASSIGN_OR_RETURN(const Shape shape, Reshaped(op));
  const int64_t inferred = op.attributes->integer(Attr::kInferredDimension, -1);
  HOIST_REQUIRE(inferred >= -1 && inferred < std::max(shape.rank(), 1),
                "expected inferred_dimension to be a dimension of ", shape,
                ", found ", inferred);
  return shape;
}

ShapeOr DynamicReshapeShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  HOIST_ASSIGN_OR_RETURN(const Shape shape, Reshaped(op));
  HOIST_REQUIRE(op.operands.size() == shape.rank() + 1, "expected ",
                shape.rank(), " size operands, found ", op.operands.size() - 1);
  for (int i = 1; i <= shape.rank(); ++i) {
    HOIST_RETURN_IF_ERROR(RequireSizeOperand(op, i));
  }
  return shape;
}

ShapeOr GetDimensionSizeShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(SoleDimension(op, op.operands[0].rank()).status());
  return Shape::Scalar(ElementType::kS32);
}

ShapeOr SetDimensionSizeShape(const ShapeQuery& op) {
  const Shape operand = op.operands[0];
  HOIST_ASSIGN_OR_RETURN(const int64_t dimension,
                         SoleDimension(op, operand.rank()));
  HOIST_RETURN_IF_ERROR(RequireSizeOperand(op, 1));
  DimsBuilder dims(operand);
  dims.Set(dimension, operand.dim(dimension), true);
  return dims.Build(operand.type());
}

ShapeOr PadShape(const ShapeQuery& op) {
  const Shape operand = op.operands[0];
  const Shape value = op.operands[1];
  HOIST_REQUIRE(value.rank() == 0 && TypesMix(operand.type(), value.type()),
                "expected a padding value of ", operand.type(), "[], found ",
                value);
  const std::vector<PadDim> padding = PaddingOf(*op.attributes);
  HOIST_REQUIRE(padding.size() == operand.rank(), "expected padding for ",
                operand.rank(), " dimensions, found ", padding.size());
  DimsBuilder dims(operand);
  for (int i = 0; i < operand.rank(); ++i) {
    const PadDim& pad = padding[i];
    HOIST_REQUIRE(pad.interior >= 0,
                  "expected no negative interior padding, found ",
                  pad.interior);
    if (operand.dim(i) == kUnboundedSize) continue;
    const Wide spread =
        Wide{std::max<int64_t>(operand.dim(i) - 1, 0)} * pad.interior;
    // So that whoever places the elements can do it in 64 bits.
    const Wide reach =
        std::max({spread, Wide{pad.interior}, Wide{pad.low}, -Wide{pad.low},
                  Wide{pad.high}, -Wide{pad.high}});
    HOIST_REQUIRE(reach <= kMaxArrayBytes, "the padding of dimension ", i,
                  " spans more than the limit of ", kMaxArrayBytes,
                  " elements");
    dims.Set(i, spread + operand.dim(i) + pad.low + pad.high);
  }
  return dims.Build(WiderType(operand.type(), value.type()));
}

ShapeOr ReverseShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(
      RequireDistinctDims(op, {Attr::kDimensions}, op.operands[0].rank()));
  return op.operands[0];
}

ShapeOr SliceShape(const ShapeQuery& op) {
  const Shape operand = op.operands[0];
  const std::vector<SliceDim> slice = SliceOf(*op.attributes);
  HOIST_REQUIRE(slice.size() == operand.rank(), "expected a slice of ",
                operand.rank(), " dimensions, found ", slice.size());
  DimsBuilder dims;
  for (int i = 0; i < operand.rank(); ++i) {
    const auto [start, limit, stride] = slice[i];
    const bool unbounded = operand.dim(i) == kUnboundedSize;
    HOIST_REQUIRE(start >= 0 && start <= limit && stride > 0 &&
                      (unbounded || limit <= operand.dim(i)),
                  "expected a range within dimension ", i, " of ", operand,
                  " and a positive stride, found [", start, ":", limit, ":",
                  stride, "]");
    const Wide size = (Wide{limit} - start + stride - 1) / stride;
    dims.Add(size, operand.is_dynamic(i) && !unbounded && size != 1);
  }
  return dims.Build(operand.type());
}

ShapeOr TransposeShape(const ShapeQuery& op) {
  const Shape operand = op.operands[0];
  const Ints permutation = op.attributes->ints(Attr::kDimensions);
  HOIST_REQUIRE(permutation.size() == operand.rank(),
                "expected a permutation of the dimensions of ", operand,
                ", found ", permutation);
  HOIST_RETURN_IF_ERROR(
      RequireDistinctDims("dimensions", permutation, operand.rank()));
  DimsBuilder dims;
  for (const int64_t source : permutation) dims.AddFrom(operand, source);
  HOIST_ASSIGN_OR_RETURN(const Shape shape, dims.Build(operand.type()));
  if (op.declared || !operand.has_layout()) return shape;
  // As in XLA, a transpose without a written shape moves no data.
  Layout layout = operand.layout();
  for (int64_t& dim : layout.minor_to_major) {
    dim = std::find(permutation.begin(), permutation.end(), dim) -
          permutation.begin();
  }
  return shape.WithLayout(layout);
}

}  // namespace hoist::internal
