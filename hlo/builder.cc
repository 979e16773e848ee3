#include "hoist/hlo/builder.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/hlo/sharding/shardy_attributes.h"
#include "hoist/support/byte_size.h"

namespace hoist {
namespace {

// Add refuses a missing operand before it looks at the shape.
Shape ShapeOf(Instr instr) { return instr ? instr.shape() : Shape(); }

bool ChangesType(Opcode opcode, Instr operand) {
  switch (opcode) {
    case Opcode::kAbs:
    case Opcode::kImag:
    case Opcode::kReal:
      return operand && IsComplex(operand.shape().type());
    case Opcode::kComplex:
    case Opcode::kIsFinite:
    case Opcode::kIsInf:
    case Opcode::kIsNegInf:
    case Opcode::kIsPosInf:
      return true;
    default:
      return false;
  }
}

}  // namespace

Instr Builder::Add(InstrSpec spec, Attributes attributes) {
  if (const Instr slip = SlipIn(spec.opcode, spec.operands, spec.callees))
    return slip;
  if (!spec.shape)
    return Slip(spec.opcode, spec.operands, "expected a shape, found none");
  Metadata metadata;
  if (origin_) {
    spec.metadata = &origin_.metadata();
    if (!spec.metadata->origin.empty()) {
      // origin= says which value of the user's program this is, and it is not.
      metadata = *spec.metadata;
      metadata.origin = {};
      spec.metadata = &metadata;
    }
    spec.position = origin_.position();
    spec.made_from = origin_;
    for (const auto& [key, value] : origin_.attributes().frontend()) {
      if (!IsShardyKey(key) && !attributes.frontend(key))
        attributes.SetFrontend(key, value);
    }
  }
  spec.attributes = &attributes;
  return editor_.Add(parent_, spec);
}

Instr Builder::Op(Opcode opcode, Shape shape, absl::Span<const Instr> operands,
                  Attributes attributes,
                  absl::Span<const Computation> callees) {
  return Add({.opcode = opcode,
              .shape = shape,
              .operands = operands,
              .callees = callees},
             std::move(attributes));
}

Instr Builder::Parameter(int number, Shape shape) {
  if (number < 0 || number >= kMaxParameters) {
    return Slip(Opcode::kParameter, {},
                absl::StrCat("expected a number from 0 to ", kMaxParameters - 1,
                             ", found ", number));
  }
  return Add({.opcode = Opcode::kParameter, .shape = shape, .number = number});
}

Instr Builder::Constant(const Literal& value) {
  if (!value.shape())
    return Slip(Opcode::kConstant, {}, "expected a value, found none");
  const Shape plain = value.shape().WithDefaultLayout();
  return Op(Opcode::kConstant,
            value.shape().has_layout() ? value.shape() : plain, {},
            Attributes().SetLiteral(value.WithShape(plain)));
}

Instr Builder::IntConstant(ElementType type, int64_t value) {
  if (const Instr slip = SlipInType(Opcode::kConstant, type)) return slip;
  return Constant(Literal::FromInt(type, value));
}

Instr Builder::FloatConstant(ElementType type, double value) {
  if (const Instr slip = SlipInType(Opcode::kConstant, type)) return slip;
  return Constant(Literal::FromDouble(type, value));
}

Instr Builder::Unary(Opcode opcode, Instr operand) {
  if (ChangesType(opcode, operand)) return Infer(opcode, {operand});
  return Op(opcode, ShapeOf(operand), {operand});
}

Instr Builder::Binary(Opcode opcode, Instr left, Instr right) {
  if (ChangesType(opcode, left)) return Infer(opcode, {left, right});
  return Op(opcode, ShapeOf(left), {left, right});
}

Instr Builder::Compare(absl::string_view direction, Instr left, Instr right) {
  if (const Instr slip = SlipInArrays(Opcode::kCompare, {left, right}))
    return slip;
  return Op(Opcode::kCompare, left.shape().WithType(ElementType::kPred),
            {left, right}, Attributes().SetText(Attr::kDirection, direction));
}

Instr Builder::Select(Instr condition, Instr on_true, Instr on_false) {
  return Op(Opcode::kSelect, ShapeOf(on_true), {condition, on_true, on_false});
}

Instr Builder::Clamp(Instr low, Instr operand, Instr high) {
  return Op(Opcode::kClamp, ShapeOf(operand), {low, operand, high});
}

Instr Builder::Convert(Instr operand, ElementType type) {
  if (const Instr slip = SlipInArrays(Opcode::kConvert, {operand})) return slip;
  if (const Instr slip = SlipInType(Opcode::kConvert, type)) return slip;
  return Op(Opcode::kConvert, operand.shape().WithType(type), {operand});
}

Instr Builder::Broadcast(Instr operand, absl::Span<const int64_t> dims,
                         absl::Span<const int64_t> mapping) {
  if (const Instr slip = SlipInArrays(Opcode::kBroadcast, {operand}))
    return slip;
  return Op(Opcode::kBroadcast, Shape::Array(operand.shape().type(), dims),
            {operand}, Attributes().SetInts(Attr::kDimensions, mapping));
}

Instr Builder::Reshape(Instr operand, absl::Span<const int64_t> dims) {
  if (const Instr slip = SlipInArrays(Opcode::kReshape, {operand})) return slip;
  return Op(Opcode::kReshape, Shape::Array(operand.shape().type(), dims),
            {operand});
}

Instr Builder::Transpose(Instr operand, absl::Span<const int64_t> permutation) {
  if (const Instr slip =
          SlipInArrays(Opcode::kTranspose, {operand}, permutation))
    return slip;
  std::vector<int64_t> dims;
  for (const int64_t dim : permutation)
    dims.push_back(operand.shape().dim(dim));
  return Op(Opcode::kTranspose, Shape::Array(operand.shape().type(), dims),
            {operand}, Attributes().SetInts(Attr::kDimensions, permutation));
}

Instr Builder::Slice(Instr operand, absl::Span<const SliceDim> slice) {
  if (const Instr slip = SlipInArrays(Opcode::kSlice, {operand})) return slip;
  std::vector<int64_t> dims;
  for (const SliceDim& dim : slice)
    dims.push_back(
        CeilDivide(dim.limit - dim.start, std::max<int64_t>(dim.stride, 1)));
  Attributes attributes;
  SetSlice(attributes, slice);
  return Op(Opcode::kSlice, Shape::Array(operand.shape().type(), dims),
            {operand}, std::move(attributes));
}

Instr Builder::DynamicSlice(Instr operand, absl::Span<const Instr> starts,
                            absl::Span<const int64_t> sizes) {
  if (const Instr slip = SlipInArrays(Opcode::kDynamicSlice, {operand}))
    return slip;
  std::vector<Instr> operands = {operand};
  operands.insert(operands.end(), starts.begin(), starts.end());
  return Op(Opcode::kDynamicSlice, Shape::Array(operand.shape().type(), sizes),
            operands, Attributes().SetInts(Attr::kDynamicSliceSizes, sizes));
}

Instr Builder::Constraint(Instr operand, Sharding sharding) {
  Attributes attributes;
  attributes.SetText(Attr::kCustomCallTarget, kConstraintTarget);
  return Add({.opcode = Opcode::kCustomCall,
              .shape = ShapeOf(operand),
              .operands = {operand},
              .sharding = sharding},
             std::move(attributes));
}

Instr Builder::Remake(Shape shape, absl::Span<const Instr> operands,
                      Attributes attributes,
                      absl::Span<const Computation> callees) {
  if (!origin_) {
    return Slip(Opcode::kCopy, operands,
                "expected an origin to make again, found none");
  }
  return Add({.opcode = origin_.opcode(),
              .shape = shape,
              .operands = operands,
              .callees = callees,
              .number = origin_.tuple_index(),
              .name = origin_.name()},
             std::move(attributes));
}

Instr Builder::Remake(Shape shape, absl::Span<const Instr> operands) {
  if (!origin_) return Remake(shape, operands, {}, {});
  return Remake(shape, operands, origin_.attributes(), origin_.callees());
}

Instr Builder::Tuple(absl::Span<const Instr> elements) {
  if (const Instr slip = SlipIn(Opcode::kTuple, elements)) return slip;
  std::vector<Shape> shapes;
  std::vector<Sharding> shardings;
  for (const Instr element : elements) {
    shapes.push_back(element.shape());
    shardings.push_back(element.sharding());
  }
  const Shape shape = Shape::Tuple(shapes);
  return Add({.opcode = Opcode::kTuple,
              .shape = shape,
              .operands = elements,
              .sharding = ShardingOfTuple(shape, shardings)});
}

Instr Builder::GetTupleElement(Instr tuple, int index) {
  if (const Instr slip = SlipIn(Opcode::kGetTupleElement, {tuple})) return slip;
  const Shape shape = tuple.shape();
  if (!shape.is_tuple() || index < 0 || index >= shape.tuple_size()) {
    return Slip(Opcode::kGetTupleElement, {tuple},
                absl::StrCat("expected a tuple with an element ", index,
                             ", found ", shape.WithoutLayout().text()));
  }
  const Sharding sharding = tuple.sharding().in_hlo().ElementOf(shape, index);
  return Add(
      {.opcode = Opcode::kGetTupleElement,
       .shape = shape.element(index),
       .operands = {tuple},
       .number = index,
       .sharding = sharding == Sharding::Unknown() ? Sharding() : sharding});
}

Instr Builder::Call(Computation callee, absl::Span<const Instr> operands) {
  if (!Owns(callee) || !callee.root())
    return Infer(Opcode::kCall, operands, {}, {callee});
  return Op(Opcode::kCall, callee.root().shape(), operands, {}, {callee});
}

Instr Builder::Conditional(Instr selector, absl::Span<const Instr> operands,
                           absl::Span<const Computation> branches) {
  std::vector<Instr> all = {selector};
  all.insert(all.end(), operands.begin(), operands.end());
  if (branches.empty() || !Owns(branches[0]) || !branches[0].root())
    return Infer(Opcode::kConditional, all, {}, branches);
  return Op(Opcode::kConditional, branches.front().root().shape(), all, {},
            branches);
}

Instr Builder::While(Instr state, Computation condition, Computation body) {
  return Op(Opcode::kWhile, ShapeOf(state), {state}, {}, {body, condition});
}

}  // namespace hoist
