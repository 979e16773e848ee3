// Shape rules of the ops that apply a computation to elements.

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/hlo/verifier/shape_inference.h"
#include "hoist/hlo/verifier/shape_rules.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

absl::Status RequireSameDims(absl::Span<const Shape> arrays) {
  for (const Shape array : arrays) {
    HOIST_REQUIRE(DimsFit(array.dims(), arrays[0].dims()),
                  "expected operands with the same dimensions, found ",
                  arrays[0], " and ", array);
  }
  return absl::OkStatus();
}

// For an op of N inputs and then their N initial values.
absl::StatusOr<std::vector<Shape>> Accumulators(const ShapeQuery& op) {
  HOIST_REQUIRE(!op.operands.empty() && op.operands.size() % 2 == 0,
                "expected N inputs and N initial values, found ",
                op.operands.size(), " operands");
  const size_t count = op.operands.size() / 2;
  HOIST_RETURN_IF_ERROR(RequireSameDims(op.operands.first(count)));
  return ReducerResults(op.callees[0], op.operands.first(count),
                        op.operands.last(count));
}

// Even one result may be declared as a tuple.
ShapeOr ArraysOf(const ShapeQuery& op, std::vector<Shape> scalars,
                 const DimsBuilder& dims) {
  for (Shape& shape : scalars) {
    HOIST_ASSIGN_OR_RETURN(shape, dims.Build(shape.type()));
  }
  return op.declared && op.declared.is_tuple() ? TupleOf(scalars)
                                               : OneOrTuple(scalars);
}

absl::StatusOr<DimsBuilder> WindowedDims(const ShapeQuery& op) {
  const Shape input = op.operands[0];
  HOIST_ASSIGN_OR_RETURN(const std::vector<int64_t> places,
                         WindowPlaces(op, input.dims()));
  DimsBuilder dims(input);
  for (int i = 0; i < input.rank(); ++i) dims.Set(i, places[i]);
  return dims;
}

// A computation from two elements of each array to pred[].
absl::Status RequirePredicate(Computation callee,
                              absl::Span<const Shape> arrays) {
  std::vector<Shape> arguments;
  for (const Shape array : arrays) {
    arguments.insert(arguments.end(), 2, Shape::Scalar(array.type()));
  }
  HOIST_REQUIRE(IsScalarOf(callee.root().shape(), ElementType::kPred),
                "expected ", callee.name(), " to give pred[], found ",
                callee.root().shape());
  return RequireParameters(callee, arguments, Mixable);
}

ShapeOr WithoutDim(Shape array, int64_t dimension) {
  DimsBuilder dims;
  for (int i = 0; i < array.rank(); ++i) {
    if (i != dimension) dims.AddFrom(array, i);
  }
  return dims.Build(array.type());
}

// One step's output, stacked along the dimension that `input` is scanned in.
ShapeOr Stacked(Shape step, Shape input, int64_t dimension) {
  HOIST_REQUIRE(step.is_array() && step.rank() >= dimension,
                "expected each output of a step to be an array of rank ",
                dimension, " or more, found ", step);
  DimsBuilder dims;
  for (int i = 0; i <= step.rank(); ++i) {
    if (i == dimension) dims.AddFrom(input, dimension);
    if (i < step.rank()) dims.AddFrom(step, i);
  }
  return dims.Build(step.type());
}

}  // namespace

ShapeOr MapShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  HOIST_RETURN_IF_ERROR(RequireSameDims(op.operands));
  std::vector<Shape> arguments;
  for (const Shape operand : op.operands) {
    arguments.push_back(Shape::Scalar(operand.type()));
  }
  const Computation callee = op.callees[0];
  HOIST_RETURN_IF_ERROR(RequireParameters(callee, arguments, Mixable));
  const Shape result = callee.root().shape();
  HOIST_REQUIRE(result.is_scalar(), "expected ", callee.name(),
                " to give a scalar, found ", result);
  return DimsBuilder(op.operands[0]).Build(result.type());
}

ShapeOr ReduceShape(const ShapeQuery& op) {
  HOIST_ASSIGN_OR_RETURN(std::vector<Shape> results, Accumulators(op));
  const Shape input = op.operands[0];
  const Ints reduced = op.attributes->ints(Attr::kDimensions);
  HOIST_RETURN_IF_ERROR(
      RequireDistinctDims("dimensions", reduced, input.rank()));
  DimsBuilder dims;
  for (int i = 0; i < input.rank(); ++i) {
    if (!Contains(reduced, i)) dims.AddFrom(input, i);
  }
  return ArraysOf(op, std::move(results), dims);
}

ShapeOr ReduceWindowShape(const ShapeQuery& op) {
  HOIST_ASSIGN_OR_RETURN(const std::vector<Shape> results, Accumulators(op));
  HOIST_ASSIGN_OR_RETURN(const DimsBuilder dims, WindowedDims(op));
  // Unlike a reduce, it has the precision of its initial values.
  return ArraysOf(op, {op.operands.end() - results.size(), op.operands.end()},
                  dims);
}

// Operands are inputs, then carries. A step takes a slice of each input and the
// carries, and gives a slice of each output and the next carries.
ShapeOr ScanShape(const ShapeQuery& op) {
  const int64_t carries = op.attributes->integer(Attr::kNumCarries);
  HOIST_REQUIRE(carries >= 0 && carries < op.operands.size(),
                "expected num_carries below the ", op.operands.size(),
                " operands, found ", carries);
  const size_t inputs = op.operands.size() - carries;
  std::vector<Shape> arguments(op.operands.begin(), op.operands.end());
  int64_t along = 0;
  for (size_t i = 0; i < inputs; ++i) {
    const Shape input = op.operands[i];
    HOIST_ASSIGN_OR_RETURN(along, SoleDimension(op, input.rank()));
    HOIST_REQUIRE(SizesFit(input.dim(along), op.operands[0].dim(along)),
                  "expected inputs of one length in dimension ", along,
                  ", found ", op.operands[0], " and ", input);
    HOIST_ASSIGN_OR_RETURN(arguments[i], WithoutDim(input, along));
  }
  const Computation step = op.callees[0];
  HOIST_RETURN_IF_ERROR(RequireParameters(step, arguments, Mixable));
  const Shape root = step.root().shape();
  std::vector<Shape> results = {root};
  if (root.is_tuple()) {
    results.assign(root.elements().begin(), root.elements().end());
  }
  HOIST_REQUIRE(results.size() >= carries, "expected ", step.name(),
                " to give ", carries, " carries, found ", root);
  const size_t outputs = results.size() - carries;
  for (size_t i = 0; i < outputs; ++i) {
    HOIST_ASSIGN_OR_RETURN(results[i],
                           Stacked(results[i], op.operands[0], along));
  }
  for (int64_t i = 0; i < carries; ++i) {
    HOIST_REQUIRE(Mixable(results[outputs + i], arguments[inputs + i]),
                  "expected carry ", i, " to stay ", arguments[inputs + i],
                  ", found ", results[outputs + i]);
  }
  return root.is_tuple() ? TupleOf(results) : results[0];
}

ShapeOr SelectAndScatterShape(const ShapeQuery& op) {
  const Shape source = op.operands[1];
  HOIST_RETURN_IF_ERROR(RequirePredicate(op.callees[0], op.operands.first(1)));
  HOIST_RETURN_IF_ERROR(
      ReducerResults(op.callees[1], {source}, op.operands.last(1)).status());
  HOIST_ASSIGN_OR_RETURN(const DimsBuilder dims, WindowedDims(op));
  HOIST_ASSIGN_OR_RETURN(const Shape expected,
                         dims.Build(op.operands[0].type()));
  HOIST_REQUIRE(Mixable(source, expected), "expected a source of ", expected,
                ", one element a window, found ", source);
  return op.operands[0];
}

ShapeOr SortShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  HOIST_RETURN_IF_ERROR(RequireSameDims(op.operands));
  HOIST_RETURN_IF_ERROR(SoleDimension(op, op.operands[0].rank()).status());
  HOIST_RETURN_IF_ERROR(RequirePredicate(op.callees[0], op.operands));
  return OneOrTuple(op.operands);
}

ShapeOr TopKShape(const ShapeQuery& op) {
  const Shape operand = op.operands[0];
  const int64_t k = op.attributes->integer(Attr::kK);
  HOIST_REQUIRE(operand.rank() > 0 && k >= 0 &&
                    (k <= operand.dims().back() ||
                     operand.dims().back() == kUnboundedSize),
                "expected k to fit the last dimension of ", operand, ", found ",
                k);
  DimsBuilder dims(operand);
  dims.Set(operand.rank() - 1, k);
  return ArraysOf(op, {operand, Shape::Scalar(ElementType::kS32)}, dims);
}

}  // namespace hoist::internal
