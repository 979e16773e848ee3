#include "hoist/passes/rewrite/splat.h"

#include <cstdint>
#include <cstring>
#include <optional>

#include "hoist/hlo/builder.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"

namespace hoist {

const Literal* SplatOf(Instr instr) {
  const ElementType type = instr.shape().type();
  if (instr.is(Opcode::kBroadcast) && !instr.pinned()) instr = instr.operand(0);
  const Literal* literal = instr.literal();
  if (literal == nullptr || instr.pinned() || literal->type() != type) {
    return nullptr;
  }
  return literal->shape().is_scalar() || literal->IsSplat() ? literal : nullptr;
}

std::optional<int64_t> IntSplatOf(Instr instr) {
  const Literal* splat = SplatOf(instr);
  if (splat == nullptr ||
      !(IsInteger(splat->type()) || splat->type() == ElementType::kPred)) {
    return std::nullopt;
  }
  return splat->GetInt(0);
}

std::optional<double> FloatSplatOf(Instr instr) {
  const Literal* splat = SplatOf(instr);
  if (splat == nullptr || !IsFloat(splat->type())) return std::nullopt;
  return splat->GetDouble(0);
}

bool IsSplatOf(Instr instr, int value) {
  const Literal* splat = SplatOf(instr);
  return splat != nullptr && !IsComplex(splat->type()) &&
         splat->GetDouble(0) == value;
}

bool IsConstantArray(Instr instr) {
  if (instr.pinned() || instr.has_control_edges() ||
      !instr.shape().is_array()) {
    return false;
  }
  if (instr.is(Opcode::kBroadcast)) {
    return instr.operand(0).is(Opcode::kConstant) &&
           IsConstantArray(instr.operand(0));
  }
  return instr.is(Opcode::kIota) || instr.literal() != nullptr;
}

bool AreSameConstant(Instr a, Instr b) {
  return IsConstantArray(a) && IsConstantArray(b) && a.opcode() == b.opcode() &&
         a.shape() == b.shape() && &a.attributes() == &b.attributes() &&
         a.sharding() == b.sharding() &&
         (a.operand_count() == 0 ||
          AreSameConstant(a.operand(0), b.operand(0)));
}

Instr CloneConstant(Editor& editor, Instr constant, Computation parent) {
  if (constant.operand_count() == 0) return editor.Clone(constant, parent, {});
  return editor.Clone(constant, parent,
                      {editor.Clone(constant.operand(0), parent, {})});
}

Literal ScalarAt(const Literal& array, int64_t index) {
  Literal scalar = Literal::Zeros(Shape::Scalar(array.type()));
  const int width = ByteWidth(array.type());
  std::memcpy(scalar.mutable_bytes(), array.bytes() + index * width, width);
  return scalar;
}

Instr Spread(Builder builder, Instr scalar, Shape shape) {
  if (shape.is_scalar()) return scalar;
  return builder.Op(Opcode::kBroadcast, shape, {scalar});
}

Instr Splat(Builder builder, const Literal& scalar, Shape shape) {
  return Spread(builder, builder.Constant(scalar), shape);
}

Instr Splat(Builder builder, int64_t value, Shape shape) {
  return Splat(builder, Literal::FromInt(shape.type(), value), shape);
}

}  // namespace hoist
