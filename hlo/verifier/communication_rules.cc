// Shape rules of collectives, transfers and asynchronous copies.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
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

absl::Span<const Shape> AsList(const Shape& shape) {
  return shape.is_tuple() ? shape.elements() : absl::MakeConstSpan(&shape, 1);
}

// A start's shape: what it reads, what it writes, and the context that the
// declared shape has after those.
ShapeOr StartState(const ShapeQuery& op, Shape input, Shape output) {
  std::vector<Shape> state = {input, output};
  if (op.declared) {
    for (int i = 2; i < op.declared.tuple_size(); ++i) {
      state.push_back(op.declared.element(i));
    }
  } else if (op.opcode == Opcode::kCollectivePermuteStart) {
    state.insert(state.end(), 2, Shape::Scalar(ElementType::kU32));
  }
  return TupleOf(state);
}

// Multiplies or divides one dimension of each operand by the same factor, which
// the first declared result gives.
ShapeOr Rescaled(const ShapeQuery& op, absl::Span<const Shape> declared,
                 bool grows) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  HOIST_REQUIRE(declared.size() == op.operands.size(), "expected ",
                op.operands.size(), " results, found ", op.declared);
  int64_t factor = 0;
  std::vector<Shape> results;
  for (size_t i = 0; i < declared.size(); ++i) {
    const Shape operand = op.operands[i];
    HOIST_ASSIGN_OR_RETURN(const int64_t along,
                           SoleDimension(op, operand.rank()));
    HOIST_REQUIRE(declared[i].rank() == operand.rank(),
                  "expected a result of rank ", operand.rank(), ", found ",
                  declared[i]);
    const int64_t part = (grows ? operand : declared[i]).dim(along);
    const int64_t whole = (grows ? declared[i] : operand).dim(along);
    if (factor == 0 && part > 0 && whole > 0) factor = whole / part;
    HOIST_REQUIRE(part < 0 || whole < 0 ||
                      Wide{part} * std::max<int64_t>(factor, 1) == whole,
                  "expected dimension ", along, " to ",
                  grows ? "grow" : "shrink", " by one whole factor, found ",
                  operand, " and ", declared[i]);
    DimsBuilder dims(operand);
    dims.Set(along, declared[i].dim(along));
    HOIST_ASSIGN_OR_RETURN(results.emplace_back(), dims.Build(operand.type()));
  }
  return OneOrTuple(results);
}

// XLA applies one reducer to operands of any types, so only its form is held.
absl::Status RequireBinaryReducer(Computation reducer) {
  HOIST_REQUIRE(reducer.parameter_count() == 2, "expected ", reducer.name(),
                " to have 2 parameters, found ", reducer.parameter_count());
  return absl::OkStatus();
}

// The form that writes slices of operand 0 into operand 1, at the offsets in
// operands 2 and 3.
absl::Status RequireInPlacePermute(const ShapeQuery& op) {
  HOIST_REQUIRE(op.operands.size() == 4,
                "expected 4 operands with slice_sizes, found ",
                op.operands.size());
  const Shape input = op.operands[0];
  const Shape output = op.operands[1];
  HOIST_REQUIRE(input.type() == output.type() &&
                    input.tuple_size() == output.tuple_size(),
                "expected matching input and output buffers, found ", input,
                " and ", output);
  for (const int i : {2, 3}) {
    HOIST_REQUIRE(op.operands[i].is_tuple() &&
                      (!input.is_tuple() ||
                       op.operands[i].tuple_size() == input.tuple_size()),
                  "expected operand ", i, " to be a tuple of offsets into ",
                  op.operands[i - 2], ", found ", op.operands[i]);
  }
  return absl::OkStatus();
}

// The first element of a declared (data, ...), which only the writer knows.
ShapeOr ReceivedShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclared(op));
  HOIST_REQUIRE(op.declared.is_tuple() && op.declared.tuple_size() > 0,
                "expected a tuple that starts with the data, found ",
                op.declared);
  return op.declared.element(0);
}

absl::Status RequireTransferState(Shape state) {
  HOIST_REQUIRE(state.tuple_size() == 3 && state.element(2).is_token(),
                "expected an operand of (data, u32[], token[]), found ", state);
  return absl::OkStatus();
}

}  // namespace

absl::Span<const Shape> GatheredShapes(Opcode opcode, const Shape& declared) {
  if (opcode != Opcode::kAllGatherStart) return AsList(declared);
  if (declared.tuple_size() < 2) return {};
  return AsList(declared.elements()[1]);
}

ShapeOr AllGatherShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclared(op));
  HOIST_ASSIGN_OR_RETURN(
      const Shape output,
      Rescaled(op, GatheredShapes(op.opcode, op.declared), /*grows=*/true));
  if (op.opcode == Opcode::kAllGather) return output;
  HOIST_ASSIGN_OR_RETURN(const Shape input, OneOrTuple(op.operands));
  return StartState(op, input, output);
}

ShapeOr AllReduceShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  HOIST_RETURN_IF_ERROR(RequireBinaryReducer(op.callees[0]));
  return OneOrTuple(op.operands);
}

ShapeOr ReduceScatterShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclared(op));
  HOIST_RETURN_IF_ERROR(RequireBinaryReducer(op.callees[0]));
  return Rescaled(op, AsList(op.declared), /*grows=*/false);
}

ShapeOr AllToAllShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  const Shape first = op.operands[0];
  if (!op.attributes->ints(Attr::kDimensions).empty()) {
    HOIST_REQUIRE(op.operands.size() == 1,
                  "expected one operand to split, found ", op.operands.size());
    HOIST_RETURN_IF_ERROR(SoleDimension(op, first.rank()).status());
    return first;
  }
  for (const Shape operand : op.operands) {
    HOIST_REQUIRE(Compatible(operand, first) &&
                      operand.minor_to_major() == first.minor_to_major(),
                  "expected operands of one shape and layout, found ", first,
                  " and ", operand);
  }
  return TupleOf(op.operands);
}

ShapeOr RaggedAllToAllShape(const ShapeQuery& op) {
  const Shape input = op.operands[0];
  const Shape output = op.operands[1];
  HOIST_REQUIRE(input.rank() > 0 && output.rank() > 0,
                "expected an input and an output with a ragged dimension, "
                "found ",
                input, " and ", output);
  for (int i = 2; i < 6; ++i) {
    const Shape table = op.operands[i];
    HOIST_REQUIRE(
        IsInteger(table.type()) && (table.rank() == 1 || table.rank() == 2),
        "expected operand ", i, " to be integers of rank 1 or 2, found ",
        table);
    HOIST_REQUIRE(DimsFit(table.dims(), op.operands[2].dims()),
                  "expected offsets and sizes with the same dimensions, found ",
                  op.operands[2], " and ", table);
  }
  return output;
}

ShapeOr CollectivePermuteShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  Shape input;
  Shape output;
  if (op.attributes->has(Attr::kPermuteSliceSizes)) {
    HOIST_RETURN_IF_ERROR(RequireInPlacePermute(op));
    input = op.operands[0];
    output = op.operands[1];
  } else {
    HOIST_RETURN_IF_ERROR(RequireArrays(op));
    HOIST_ASSIGN_OR_RETURN(input, OneOrTuple(op.operands));
    output = input;
  }
  if (op.opcode == Opcode::kCollectivePermute) return output;
  return StartState(op, input, output);
}

ShapeOr CopyStartShape(const ShapeQuery& op) {
  return TupleOf(
      {op.operands[0], op.operands[0], Shape::Scalar(ElementType::kU32)});
}

ShapeOr DoneShape(const ShapeQuery& op) {
  const Shape state = op.operands[0];
  HOIST_REQUIRE(state.tuple_size() >= 2,
                "expected the tuple that a start gives, found ", state);
  return state.element(op.opcode == Opcode::kCopyDone ? 0 : 1);
}

ShapeOr TransferShape(const ShapeQuery& op) {
  const Shape token = Shape::Token();
  const Shape context = Shape::Scalar(ElementType::kU32);
  const Shape first = op.operands[0];
  switch (op.opcode) {
    case Opcode::kSend:
      return TupleOf({first, context, token});
    case Opcode::kSendDone:
      HOIST_RETURN_IF_ERROR(RequireTransferState(first));
      return token;
    case Opcode::kRecvDone:
      HOIST_RETURN_IF_ERROR(RequireTransferState(first));
      return TupleOf({first.element(0), token});
    case Opcode::kOutfeed:
      HOIST_RETURN_IF_ERROR(RequireToken(op, 1));
      for (const Shape shape : op.attributes->shapes(Attr::kOutfeedShape)) {
        HOIST_REQUIRE(Compatible(shape, first),
                      "expected outfeed_shape=", first, ", found ", shape);
      }
      return token;
    default: {
      HOIST_RETURN_IF_ERROR(RequireToken(op, 0));
      HOIST_ASSIGN_OR_RETURN(const Shape data, ReceivedShape(op));
      return op.opcode == Opcode::kRecv ? TupleOf({data, context, token})
                                        : TupleOf({data, token});
    }
  }
}

}  // namespace hoist::internal
