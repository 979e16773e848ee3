// Shape rules of constants, tuples, and the ops that call whole computations.

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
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

absl::Status RequireOperandAliases(const ShapeQuery& op, Shape result) {
  if (!op.attributes->has(Attr::kOutputToOperandAliasing)) {
    return absl::OkStatus();
  }
  const auto contents = [](Shape shape) {
    return shape.type() == ElementType::kBuffer ? shape.element(0) : shape;
  };
  for (const OperandAlias& alias : OperandAliasesOf(*op.attributes)) {
    HOIST_REQUIRE(alias.operand >= 0 && alias.operand < op.operands.size(),
                  "expected an alias of one of the ", op.operands.size(),
                  " operands, found operand ", alias.operand);
    const Shape operand = op.operands[alias.operand];
    const Shape from = operand.At(alias.operand_index);
    const Shape to = result.At(alias.output);
    HOIST_REQUIRE(from, "expected an alias of a part of ", operand,
                  ", found index ", alias.operand_index);
    HOIST_REQUIRE(to, "expected an alias of a part of ", result,
                  ", found index ", alias.output);
    // A fusion may view the buffer that it updates as another shape.
    HOIST_REQUIRE(Compatible(contents(from), contents(to)) ||
                      (op.opcode == Opcode::kFusion && from.is_array() &&
                       to.is_array() && from.byte_size() == to.byte_size()),
                  "expected output ", alias.output, " to be ", from,
                  ", as operand ", alias.operand, " that it aliases, found ",
                  to);
  }
  return absl::OkStatus();
}

absl::Status RequireComposite(const Attributes& attributes) {
  HOIST_REQUIRE(!attributes.frontend("composite.name").value_or("").empty(),
                "expected a composite call to have the frontend attribute "
                "composite.name, found none");
  HOIST_REQUIRE(
      !attributes.frontend("composite.attributes").value_or("{}").empty(),
      "expected composite.attributes to have a value, found none");
  const absl::string_view version =
      attributes.frontend("composite.version").value_or("0");
  int64_t number = 0;
  HOIST_REQUIRE(absl::SimpleAtoi(version, &number) && number >= 0,
                "expected composite.version to be a number from 0, found ",
                version);
  return absl::OkStatus();
}

absl::Status RequireResult(Computation callee, Shape expected) {
  HOIST_REQUIRE(Compatible(callee.root().shape(), expected), "expected ",
                callee.name(), " to give ", expected, ", found ",
                callee.root().shape());
  return absl::OkStatus();
}

absl::Status RequireAsyncState(Shape shape) {
  HOIST_REQUIRE(shape.tuple_size() >= 2 && shape.element(0).is_tuple(),
                "expected the shape ((operands), result, ...), found ", shape);
  return absl::OkStatus();
}

}  // namespace

ShapeOr ConstantShape(const ShapeQuery& op) {
  if (const Literal* literal = op.attributes->literal())
    return literal->shape();
  HOIST_REQUIRE(op.attributes->flag(Attr::kElided),
                "expected a value, found none");
  HOIST_RETURN_IF_ERROR(RequireDeclared(op));
  return op.declared;
}

ShapeOr GetTupleElementShape(const ShapeQuery& op) {
  const Shape tuple = op.operands[0];
  HOIST_REQUIRE(tuple.is_tuple(), "expected a tuple, found ", tuple);
  HOIST_REQUIRE(op.tuple_index >= 0 && op.tuple_index < tuple.tuple_size(),
                "expected an index below ", tuple.tuple_size(), ", found ",
                op.tuple_index);
  return tuple.element(op.tuple_index);
}

ShapeOr CallShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(
      RequireParameters(op.callees[0], op.operands, Compatible));
  if (op.attributes->flag(Attr::kIsComposite)) {
    HOIST_RETURN_IF_ERROR(RequireComposite(*op.attributes));
  }
  const Shape result = op.callees[0].root().shape();
  HOIST_RETURN_IF_ERROR(RequireOperandAliases(op, result));
  return result;
}

ShapeOr ConditionalShape(const ShapeQuery& op) {
  const size_t branches = op.callees.size();
  HOIST_REQUIRE(branches > 0, "expected a branch, found none");
  HOIST_REQUIRE(op.operands.size() == branches + 1, "expected a selector and ",
                branches, " branch operands, found ", op.operands.size(),
                " operands");
  const Shape selector = op.operands[0];
  HOIST_REQUIRE(IsScalarOf(selector, ElementType::kS32) ||
                    (IsScalarOf(selector, ElementType::kPred) && branches == 2),
                "expected a selector of ",
                branches == 2 ? "pred[] or s32[]" : "s32[]", ", found ",
                selector);
  const Shape result = op.callees[0].root().shape();
  for (size_t i = 0; i < branches; ++i) {
    HOIST_RETURN_IF_ERROR(
        RequireParameters(op.callees[i], {op.operands[i + 1]}, Compatible));
    HOIST_RETURN_IF_ERROR(RequireResult(op.callees[i], result));
  }
  return result;
}

ShapeOr WhileShape(const ShapeQuery& op) {
  for (const Computation callee : op.callees) {
    HOIST_RETURN_IF_ERROR(RequireParameters(callee, op.operands, Compatible));
  }
  HOIST_RETURN_IF_ERROR(RequireResult(op.callees[0], op.operands[0]));
  HOIST_RETURN_IF_ERROR(
      RequireResult(op.callees[1], Shape::Scalar(ElementType::kPred)));
  return op.operands[0];
}

ShapeOr CustomCallShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclared(op));
  HOIST_RETURN_IF_ERROR(RequireOperandAliases(op, op.declared));
  if (!op.attributes->has(Attr::kOperandLayoutConstraints)) return op.declared;
  const absl::Span<const Shape> constraints =
      op.attributes->shapes(Attr::kOperandLayoutConstraints);
  HOIST_REQUIRE(constraints.size() == op.operands.size(), "expected ",
                op.operands.size(), " operand_layout_constraints, found ",
                constraints.size());
  for (size_t i = 0; i < constraints.size(); ++i) {
    HOIST_REQUIRE(Compatible(constraints[i], op.operands[i]),
                  "expected layout constraint ", i, " to have the shape ",
                  op.operands[i], ", found ", constraints[i]);
  }
  return op.declared;
}

ShapeOr AsyncStartShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclared(op));
  HOIST_RETURN_IF_ERROR(RequireAsyncState(op.declared));
  const Computation callee = op.callees[0];
  HOIST_RETURN_IF_ERROR(RequireParameters(callee, op.operands, Compatible));
  HOIST_RETURN_IF_ERROR(
      RequireParameters(callee, op.declared.element(0).elements(), Compatible));
  HOIST_RETURN_IF_ERROR(RequireResult(callee, op.declared.element(1)));
  HOIST_RETURN_IF_ERROR(RequireOperandAliases(op, op.declared));
  return op.declared;
}

ShapeOr AsyncUpdateShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  HOIST_RETURN_IF_ERROR(RequireAsyncState(op.operands[0]));
  return op.operands[0];
}

}  // namespace hoist::internal
