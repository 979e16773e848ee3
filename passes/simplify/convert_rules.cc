// Copies and changes of type.

#include "hoist/hlo/builder.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/rewrite/integer_range.h"
#include "hoist/passes/rewrite/rule.h"
#include "hoist/passes/simplify/rules.h"

namespace hoist {
namespace {

// The rewriter keeps a copy that changes the layout or the sharding. The others
// are for copy insertion to decide.
Instr SameType(RuleContext& /*context*/, Instr instr) {
  const Instr operand = instr.operand(0);
  return operand.shape().type() == instr.shape().type() ? operand : Instr();
}

// Only the last layout of a chain of copies counts, and a reshape can give any.
Instr CopyOfCopy(RuleContext& context, Instr copy) {
  const Instr inner = copy.operand(0);
  if (inner.use_count() == 1 && context.Is(inner, Opcode::kReshape)) {
    return context.build().Reshape(inner.operand(0), copy.shape().dims());
  }
  if (!context.Is(inner, Opcode::kCopy)) return {};
  return context.build().Unary(Opcode::kCopy, inner.operand(0));
}

// Whether every value of `from` is a value of `to`.
bool HoldsAllOf(ElementType to, ElementType from) {
  const bool from_whole = IsInteger(from) || from == ElementType::kPred;
  if (IsInteger(to)) {
    return from_whole && RangeOfType(to).Contains(RangeOfType(from));
  }
  if (!IsFloat(to) || BitWidth(to) < 16) return false;
  const FloatFormat& wide = FloatFormatOf(to);
  if (from_whole) return BitWidth(from) <= wide.mantissa_bits + 1;
  if (!IsFloat(from)) return false;
  // Formats without infinities use their top exponent for numbers too.
  const FloatFormat& narrow = FloatFormatOf(from);
  const int extra = narrow.specials == FloatFormat::Specials::kIeee ? 0 : 1;
  return narrow.mantissa_bits <= wide.mantissa_bits &&
         narrow.exponent_bits + extra <= wide.exponent_bits;
}

// A first step that loses nothing need not be taken. A narrowing one rounds,
// and stays.
Instr ConvertOfConvert(RuleContext& context, Instr outer) {
  const Instr inner = outer.operand(0);
  if (!context.Is(inner, Opcode::kConvert)) return {};
  const Instr source = inner.operand(0);
  const ElementType from = source.shape().type();
  const ElementType via = inner.shape().type();
  const ElementType to = outer.shape().type();
  if (!HoldsAllOf(via, from)) return {};
  if (to == from) return source;
  // Out of range, a float saturates where an integer wraps. And some back ends
  // reach a narrow float by two roundings, which depend on where they start.
  const bool changes_rule = (IsFloat(via) && !IsFloat(from) && !IsFloat(to)) ||
                            (IsFloat(to) && !HoldsAllOf(to, from));
  return changes_rule ? Instr() : context.build().Convert(source, to);
}

// The bits are the same all along.
Instr BitcastConvertTwice(RuleContext& context, Instr outer) {
  const Instr inner = outer.operand(0);
  if (!context.Is(inner, Opcode::kBitcastConvert) || !outer.is_elementwise() ||
      !inner.is_elementwise()) {
    return {};
  }
  return context.build().Op(Opcode::kBitcastConvert, outer.shape(),
                            {inner.operand(0)});
}

// Rounding to a precision a second time changes nothing. A single one stays
// even if the type is no wider: it stops XLA from using excess precision.
Instr ReducePrecisionTwice(RuleContext& context, Instr outer) {
  const Instr inner = outer.operand(0);
  return context.Is(inner, Opcode::kReducePrecision) &&
                 &inner.attributes() == &outer.attributes()
             ? inner
             : Instr();
}

}  // namespace

void AddConvertRules(RuleSet& rules) {
  rules.Add({Opcode::kBitcastConvert, Opcode::kConvert, Opcode::kCopy},
            SameType);
  rules.Add({Opcode::kCopy}, CopyOfCopy);
  rules.Add({Opcode::kConvert}, ConvertOfConvert);
  rules.Add({Opcode::kBitcastConvert}, BitcastConvertTwice);
  rules.Add({Opcode::kReducePrecision}, ReducePrecisionTwice);
}

}  // namespace hoist
