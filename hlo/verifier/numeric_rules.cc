// Shape rules of normalization, solvers, transforms and random numbers.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/hlo/verifier/shape_inference.h"
#include "hoist/hlo/verifier/shape_rules.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

absl::Status RequireSquare(Shape matrix) {
  const int rank = matrix.rank();
  HOIST_REQUIRE(
      (IsFloat(matrix.type()) || IsComplex(matrix.type())) && rank >= 2 &&
          SizesFit(matrix.dim(rank - 1), matrix.dim(rank - 2)),
      "expected square floating-point or complex matrices, found ", matrix);
  return absl::OkStatus();
}

// How many coefficients a real signal of this length has.
int64_t HalfSpectrum(int64_t length) {
  return length == 0 ? 0 : length / 2 + 1;
}

}  // namespace

ShapeOr BatchNormShape(const ShapeQuery& op) {
  const Shape operand = op.operands[0];
  HOIST_REQUIRE(IsFloat(operand.type()),
                "expected floating-point elements, found ", operand);
  const int64_t feature = op.attributes->integer(Attr::kFeatureIndex);
  HOIST_REQUIRE(feature >= 0 && feature < operand.rank(),
                "expected feature_index to be a dimension of ", operand,
                ", found ", feature);
  DimsBuilder dims;
  dims.AddFrom(operand, feature);
  HOIST_ASSIGN_OR_RETURN(const Shape per_feature, dims.Build(operand.type()));
  for (size_t i = 1; i < op.operands.size(); ++i) {
    const bool is_gradient = op.opcode == Opcode::kBatchNormGrad && i == 4;
    const Shape expected = is_gradient ? operand : per_feature;
    HOIST_REQUIRE(Mixable(op.operands[i], expected), "expected operand ", i,
                  " to be ", expected, ", found ", op.operands[i]);
  }
  if (op.opcode == Opcode::kBatchNormInference) return operand;
  return Shape::Tuple({operand, per_feature, per_feature});
}

ShapeOr CholeskyShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireSquare(op.operands[0]));
  return op.operands[0];
}

ShapeOr TriangularSolveShape(const ShapeQuery& op) {
  const Shape a = op.operands[0];
  const Shape b = op.operands[1];
  HOIST_RETURN_IF_ERROR(RequireSquare(a));
  const int rank = a.rank();
  const int shared = rank - (op.attributes->flag(Attr::kLeftSide) ? 2 : 1);
  HOIST_REQUIRE(
      a.type() == b.type() && b.rank() == rank &&
          DimsFit(a.dims().first(rank - 2), b.dims().first(rank - 2)) &&
          SizesFit(a.dim(rank - 1), b.dim(shared)),
      "expected a right-hand side with the type, the batch and "
      "dimension ",
      shared, " of ", a, ", found ", b);
  HOIST_REQUIRE(op.attributes->has(Attr::kTransposeA),
                "expected transpose_a to be NO_TRANSPOSE, TRANSPOSE or "
                "ADJOINT, found none");
  return b;
}

ShapeOr FftShape(const ShapeQuery& op) {
  const Shape operand = op.operands[0];
  const absl::string_view kind = op.attributes->text(Attr::kFftType);
  const Ints length = op.attributes->ints(Attr::kFftLength);
  HOIST_REQUIRE(!length.empty() && length.size() <= 3 &&
                    length.size() <= operand.rank() &&
                    *std::min_element(length.begin(), length.end()) >= 0,
                "expected fft_length to have one to three sizes, for the last "
                "dimensions of ",
                operand, ", found ", length);
  const ElementType type = operand.type();
  const bool from_real = kind == "RFFT";
  HOIST_REQUIRE(from_real
                    ? type == ElementType::kF32 || type == ElementType::kF64
                    : IsComplex(type),
                "expected ", from_real ? "f32 or f64" : "complex",
                " elements for ", kind, ", found ", operand);
  if (!from_real && kind != "IRFFT") return operand;

  std::vector<int64_t> expected(length.begin(), length.end());
  if (!from_real) expected.back() = HalfSpectrum(length.back());
  // XLA lets the spectrum of an empty signal have its one constant term.
  if (length.back() == 0 && !from_real && operand.dims().back() == 1) {
    expected.back() = 1;
  }
  HOIST_REQUIRE(DimsFit(operand.dims().last(length.size()), expected),
                "expected an operand that ends in dimensions ", expected,
                ", found ", operand);
  DimsBuilder dims(operand);
  dims.Set(operand.rank() - 1,
           from_real ? HalfSpectrum(length.back()) : length.back());
  if (!from_real) return dims.Build(ComponentType(type));
  return dims.Build(type == ElementType::kF32 ? ElementType::kC64
                                              : ElementType::kC128);
}

ShapeOr RngShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclaredArray(op));
  HOIST_REQUIRE(op.operands.size() == 2, "expected 2 operands, found ",
                op.operands.size());
  const ElementType type = op.declared.type();
  for (const Shape operand : op.operands) {
    HOIST_REQUIRE(operand.rank() == 0 && TypesMix(operand.type(), type),
                  "expected operands of ", type, "[], found ", operand);
  }
  HOIST_REQUIRE(op.operands[0].type() == op.operands[1].type(),
                "expected operands of one type, found ", op.operands[0],
                " and ", op.operands[1]);
  const absl::string_view distribution =
      op.attributes->text(Attr::kDistribution);
  HOIST_REQUIRE(distribution == "rng_normal" ? IsFloat(type) : !IsComplex(type),
                "expected a type that ", distribution, " can draw, found ",
                type);
  return op.declared;
}

// The result is the next state and the bits, or only the bits.
ShapeOr RngBitGeneratorShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclared(op));
  if (op.declared.is_array()) return op.declared;
  HOIST_REQUIRE(op.declared.tuple_size() == 2 &&
                    Compatible(op.declared.element(0), op.operands[0]),
                "expected a pair of the state ", op.operands[0],
                " and the bits, found ", op.declared);
  return op.declared;
}

}  // namespace hoist::internal
